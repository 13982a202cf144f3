"""A checksummed file of named arrays, from which a stopped or killed search resumes.

The file is a signature line, the SHA-256 of the payload, and the payload: a sequence of NPY arrays,
the first of which has the names of the others.
"""

import hashlib
import io
import logging
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.core.errors import InputError
from cutline.core.notes import Note, Severity
from cutline.kernels.compilation import get_running_time
from cutline.runtime.files import PathName, atomic_write
from cutline.runtime.interrupts import defer_interrupt

logger = logging.getLogger(__name__)

type Arrays = Mapping[str, NDArray[Any]]

_SIGNATURE_PREFIX = b"cutline search checkpoint "
_SIGNATURE = _SIGNATURE_PREFIX + b"2\n"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_HEADER_BYTES = len(_SIGNATURE) + _CHECKSUM_BYTES
_MIN_SAVE_INTERVAL = 2.0  # seconds
_INTERVAL_TO_SAVE_TIME = 30  # keeps saving to about 3% of the running time


class CheckpointFile:
    """Reads and writes the checkpoint at `path`. A failed write never stops the search."""

    def __init__(self, path: PathName) -> None:
        self.path = path
        self.failure_note: Note | None = None  # set while the latest write has failed
        self._next_save_time = 0.0

    def load_arrays(self) -> Arrays | None:
        """Return the stored arrays, or None if the file does not exist."""
        if not os.path.exists(self.path):
            return None
        try:
            with open(self.path, "rb") as file:
                header = file.read(_HEADER_BYTES)
                self._check_signature(header)
                payload = file.read()
        except OSError as error:
            raise self._build_read_error(error.strerror or str(error)) from None
        if hashlib.sha256(payload).digest() != header[len(_SIGNATURE) :]:
            raise self._build_read_error("it is damaged: the checksum does not match")
        stream = io.BytesIO(payload)
        names = np.lib.format.read_array(stream).tolist()
        return {name: np.lib.format.read_array(stream) for name in names}

    def is_save_due(self) -> bool:
        return get_running_time() > self._next_save_time

    def save_arrays(self, arrays: Mapping[str, ArrayLike]) -> None:
        """Replace the file atomically, so that a failure leaves the previous one."""
        start_time = get_running_time()
        stream = io.BytesIO()
        for array in (list(arrays), *arrays.values()):
            np.lib.format.write_array(stream, np.asarray(array), allow_pickle=False)
        payload = stream.getvalue()
        try:
            with defer_interrupt(), atomic_write(self.path) as file:
                file.write(_SIGNATURE + hashlib.sha256(payload).digest() + payload)
        except InputError as error:
            logger.info("Checkpoint not saved: %s", error)
            text = f"The checkpoint was not saved, but the result is not affected. {error}"
            self.failure_note = Note("checkpoint_not_saved", text, Severity.WARNING)
        else:
            self.failure_note = None
        now = get_running_time()
        interval = max(_MIN_SAVE_INTERVAL, _INTERVAL_TO_SAVE_TIME * (now - start_time))
        self._next_save_time = now + interval

    def _check_signature(self, header: bytes) -> None:
        if header.startswith(_SIGNATURE):
            return
        is_version_1 = header.startswith(b"PK") and b"table.npy" in header  # a ZIP archive
        if is_version_1 or header.startswith(_SIGNATURE_PREFIX):
            raise InputError(
                f"The checkpoint {self.path} was written by another version of cutline, and this "
                "one cannot resume it. The file is unchanged: finish the search with that version, "
                "or name another file."
            )
        raise self._build_read_error("it has another format")

    def _build_read_error(self, cause: str) -> InputError:
        return InputError(f"{self.path} is not a readable checkpoint ({cause}). Name another file.")
