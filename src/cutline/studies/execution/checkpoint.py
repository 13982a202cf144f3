"""A file of finished replicates, from which an interrupted study resumes."""

import io
import logging
import os
import struct
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cutline.core.errors import InputError
from cutline.runtime.version import compute_source_digest
from cutline.studies.execution.tasks import ReplicateResult

logger = logging.getLogger(__name__)

RECORD_HEADER = struct.Struct(">QI")  # the payload's length and its CRC-32


class CheckpointDirectoryError(InputError):
    """The checkpoint directory cannot be created or written."""


def prepare_checkpoint_directory(directory: str | os.PathLike[str]) -> Path:
    """Create `directory`, and check that it is writable before any work is done."""
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise CheckpointDirectoryError(
            f"Cannot write to the checkpoint directory {directory}: {error.strerror}."
        ) from None
    return Path(directory)


class StudyCheckpoint:
    """An append-only file with one record for each replicate, in order.

    An I/O error is logged and sets `has_failed`. It never raises, so the study keeps its result.
    """

    def __init__(self, directory: Path, study_key: Any) -> None:
        """Name the file by a hash of `study_key`, which must determine every result."""
        import joblib

        try:
            # Another version of the source may draw or fit differently.
            digest = joblib.hash((compute_source_digest(), study_key), "sha1")
        except Exception as error:
            raise InputError(
                f"checkpoint needs methods and selectors that can be pickled: {error}"
            ) from None
        self.path = directory / f"{digest}.checkpoint"
        self.record_count = 0
        self.has_failed = False

    def load_results(self) -> Iterator[ReplicateResult]:
        """Yield the valid records, then truncate the file at the first damaged one."""
        try:
            with self.path.open("a+b") as file:
                file_size = file.seek(0, os.SEEK_END)
                valid_size = file.seek(0)
                while payload := self._read_payload(file, file_size):
                    valid_size = file.tell()
                    self.record_count += 1
                    yield _decode_result(payload)
                file.truncate(valid_size)
        except OSError as error:
            self._record_failure(error)

    def append_result(self, result: ReplicateResult) -> None:
        if self.has_failed:
            return
        payload = _encode_result(result)
        header = RECORD_HEADER.pack(len(payload), self._compute_checksum(payload))
        try:
            with self.path.open("ab") as file:
                file.write(header + payload)
        except OSError as error:
            self._record_failure(error)
        else:
            self.record_count += 1

    def _read_payload(self, file: BinaryIO, file_size: int) -> bytes | None:
        """Return the next record's payload, or None if it is absent, truncated or damaged."""
        header = file.read(RECORD_HEADER.size)
        if len(header) < RECORD_HEADER.size:
            return None
        length, checksum = RECORD_HEADER.unpack(header)
        if length > file_size - file.tell():
            return None
        payload = file.read(length)
        return payload if self._compute_checksum(payload) == checksum else None

    def _compute_checksum(self, payload: bytes) -> int:
        # Starting from the record's index also rejects the duplicates of a concurrent run.
        return zlib.crc32(payload, self.record_count)

    def _record_failure(self, error: OSError) -> None:
        self.has_failed = True
        logger.warning(
            "Cannot use the checkpoint %s: %s. The study continues without it.",
            self.path,
            error.strerror or error,
        )


def _encode_result(result: ReplicateResult) -> bytes:
    """Concatenate arrays in the npy format: first the names, then the value of each."""
    buffer = io.BytesIO()
    for array in (np.array(list(result)), *result.values()):
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _decode_result(payload: bytes) -> ReplicateResult:
    buffer = io.BytesIO(payload)
    names = np.load(buffer).tolist()
    return {name: np.load(buffer) for name in names}
