"""Write a certificate's claim and steps in compressed blocks."""

import hashlib
import json
import zlib
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from cutline.certificates.checker.file import (
    BLOCK_HEADER,
    CHECKSUM_BYTES,
    MAX_CLAIM_BYTES,
    MAX_FILE_BYTES,
    SIGNATURE,
    VERSION,
    Claim,
)
from cutline.core.arrays import Floats, Ints
from cutline.core.errors import InputError

_BLOCK_SIZE = 2**18  # numbers; this bounds the memory of the writer and the checker
_STEP_OVERHEAD = 16  # a step counts as this many numbers besides its own
_COMPRESSION_LEVEL = 1  # higher levels take several times as long, and save a few percent


class BlockWriter:
    def __init__(self, file: BinaryIO, claim: Claim) -> None:
        self.byte_count = 0
        self._file = file
        self._digest = hashlib.sha256()
        self._step_headers: list[tuple[int, int, int]] = []  # kind, integer count, real count
        self._integers: list[Ints] = []
        self._reals: list[Floats] = []
        self._buffered_size = 0
        claim_line = json.dumps(claim._asdict()).encode() + b"\n"
        if len(claim_line) > MAX_CLAIM_BYTES:
            raise InputError("The table has too many columns for a certificate.")
        self._write_bytes(SIGNATURE + VERSION + claim_line)

    def add_step(self, kind: int, integers: ArrayLike = (), reals: ArrayLike = ()) -> None:
        integer_array = np.asarray(integers, np.int64).ravel()
        real_array = np.asarray(reals, np.float64).ravel()
        self._integers.append(integer_array)
        self._reals.append(real_array)
        self._step_headers.append((kind, len(integer_array), len(real_array)))
        self._buffered_size += _STEP_OVERHEAD + len(integer_array) + len(real_array)
        if self._buffered_size >= _BLOCK_SIZE:
            self._flush_block()

    def finish_file(self) -> None:
        """Write the last block and the checksum."""
        if self._step_headers:
            self._flush_block()
        self._file.write(self._digest.digest())

    def _flush_block(self) -> None:
        integers = np.concatenate(self._integers)
        reals = np.concatenate(self._reals)
        integer_bytes = np.min_scalar_type(int(integers.max(initial=0))).itemsize
        # Bytes of equal significance compress better together.
        byte_planes = integers.astype(f"<u{integer_bytes}").view(np.uint8)
        byte_planes = byte_planes.reshape(-1, integer_bytes).T
        header = BLOCK_HEADER.pack(
            len(self._step_headers), len(integers), len(reals), integer_bytes
        )
        arrays = (np.array(self._step_headers, "<u4").T, byte_planes, reals.astype("<f8"))
        payload = header + b"".join(array.tobytes() for array in arrays)
        compressed = zlib.compress(payload, _COMPRESSION_LEVEL)
        self._write_bytes(len(compressed).to_bytes(4, "little") + compressed)
        self._step_headers.clear()
        self._integers.clear()
        self._reals.clear()
        self._buffered_size = 0

    def _write_bytes(self, data: bytes) -> None:
        self.byte_count += len(data)
        if self.byte_count + CHECKSUM_BYTES > MAX_FILE_BYTES:
            raise InputError(
                f"The certificate would be over the limit of {MAX_FILE_BYTES >> 30} GiB. "
                "A shorter time limit gives a smaller one, for a lower bound."
            )
        self._digest.update(data)
        self._file.write(data)


class DiscardingWriter(BlockWriter):
    """For a trial replay, which only finds out whether a bound is reached."""

    def __init__(self) -> None:
        self.byte_count = 0

    def add_step(self, kind: int, integers: ArrayLike = (), reals: ArrayLike = ()) -> None:
        pass
