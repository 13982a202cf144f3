"""The certificate file: its claim, its checksum, and its steps one block at a time."""

import hashlib
import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple, get_origin

import numpy as np

from cutline.certificates.checker.steps import CertificateError, Kind, Step
from cutline.core.arrays import Floats, Ints
from cutline.core.errors import InputError
from cutline.runtime.files import PathName

SIGNATURE = b"cutline certificate "
VERSION = b"2\n"
READABLE_VERSIONS = (b"1\n", VERSION)
CHECKSUM_BYTES = 32
BLOCK_LENGTH_BYTES = 4
BLOCK_HEADER = struct.Struct("<4I")  # the counts of steps, integers and reals; bytes per integer
STEP_HEADER_BYTES = 12  # the kind, the count of integers and the count of reals
INTEGER_WIDTHS = (1, 2, 4, 8)
REAL_BYTES = 8

MAX_FILE_BYTES = 2**33
MAX_CLAIM_BYTES = 2**24
# An unpacked block's limit grows with the table, because one step may list every row.
BASE_BLOCK_BYTES = 2**24
BLOCK_BYTES_PER_CELL = 64
CHECKSUM_CHUNK_BYTES = 2**20


class Claim(NamedTuple):
    """The JSON object on line 2. The field names are its keys."""

    rows: int
    features: list[str]
    classes: list[str]
    table: str  # the fingerprint of the rows
    options: dict[str, Any]  # keywords of `read_dataset`
    rule: list[float]  # the coefficients, then the intercept
    errors: float
    unit: float
    bound: int  # in multiples of `unit`
    optimal: bool
    formulation: dict[str, Any]  # keywords of `make_formulation`; absent in version 1


class _Block(NamedTuple):
    step_headers: Iterator[tuple[int, ...]]  # the kind, integer count and real count of each
    integers: Ints
    reals: Floats


def make_format_error(reason: str) -> CertificateError:
    return CertificateError(f"The certificate is damaged: {reason}.")


@contextmanager
def open_certificate(path: PathName) -> Iterator[BinaryIO]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot read {path}: a certificate must be a regular file.")
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def read_claim(file: BinaryIO) -> Claim:
    """Read the first two lines, and leave `file` at the first block."""
    if file.read(len(SIGNATURE)) != SIGNATURE:
        raise InputError(f"{file.name} is not a cutline certificate.")
    if file.read(len(VERSION)) not in READABLE_VERSIONS:
        raise InputError(f"{file.name} is damaged, or in a later format than version 2.")
    if _get_file_size(file) > MAX_FILE_BYTES:
        raise InputError(
            f"{file.name} is over a certificate's limit of {MAX_FILE_BYTES >> 30} GiB."
        )
    try:
        claim = Claim(**{"formulation": {}} | json.loads(file.readline(MAX_CLAIM_BYTES)))
    except ValueError, TypeError, RecursionError:
        raise make_format_error("its claim is truncated, too long or malformed") from None
    for name, annotation in Claim.__annotations__.items():
        if type(getattr(claim, name)) is not (get_origin(annotation) or annotation):
            raise make_format_error(f"{name!r} in its claim has the wrong type")
    if {type(entry) for entry in claim.rule} != {float} or not np.isfinite(claim.rule).all():
        raise make_format_error("its rule is not a list of finite numbers")
    return claim


def read_options(path: PathName) -> dict[str, Any]:
    """Return the options with which the certificate's table was read from a file."""
    with open_certificate(path) as file:
        claim = read_claim(file)
        verify_checksum(file)
    return claim.options


def verify_checksum(file: BinaryIO) -> None:
    """Detect accidental damage early. No part of the proof depends on this."""
    position = file.tell()
    remaining_bytes = _get_file_size(file) - CHECKSUM_BYTES
    digest = hashlib.sha256()
    file.seek(0)
    while remaining_bytes > 0 and (chunk := file.read(min(remaining_bytes, CHECKSUM_CHUNK_BYTES))):
        digest.update(chunk)
        remaining_bytes -= len(chunk)
    if file.read(CHECKSUM_BYTES) != digest.digest():
        raise make_format_error("its checksum shows that it is truncated or modified")
    file.seek(position)


def read_steps(file: BinaryIO, cell_count: int) -> Iterator[Step]:
    """Yield the steps of a certificate whose table has `cell_count` cells."""
    end = _get_file_size(file) - CHECKSUM_BYTES
    max_bytes = BASE_BLOCK_BYTES + BLOCK_BYTES_PER_CELL * cell_count
    number = 0
    while file.tell() < end:
        length = int.from_bytes(file.read(BLOCK_LENGTH_BYTES), "little")
        if length > min(max_bytes, end - file.tell()):
            raise make_format_error(f"the block after step {number} is too long")
        try:
            step_headers, integers, reals = _unpack_block(file.read(length), max_bytes)
        except ValueError, zlib.error, struct.error:
            reason = f"the block after step {number} is too long or malformed"
            raise make_format_error(reason) from None
        integer_start = real_start = 0
        for kind, integer_count, real_count in step_headers:
            number += 1
            integer_stop = integer_start + integer_count
            real_stop = real_start + real_count
            yield Step(
                number, kind, integers[integer_start:integer_stop], reals[real_start:real_stop]
            )
            integer_start, real_start = integer_stop, real_stop


def _unpack_block(packed: bytes, max_bytes: int) -> _Block:
    decompressor = zlib.decompressobj()
    data = decompressor.decompress(packed, max_bytes)
    step_count, integer_count, real_count, width = BLOCK_HEADER.unpack_from(data)
    integer_offset = BLOCK_HEADER.size + STEP_HEADER_BYTES * step_count
    real_offset = integer_offset + width * integer_count
    expected_length = real_offset + REAL_BYTES * real_count
    if not decompressor.eof or width not in INTEGER_WIDTHS or len(data) != expected_length:
        raise ValueError("the block's length does not match its header")
    headers = np.frombuffer(data[BLOCK_HEADER.size : integer_offset], "<u4").reshape(3, step_count)
    byte_planes = np.frombuffer(data[integer_offset:real_offset], np.uint8)
    integers = byte_planes.reshape(width, integer_count).T.copy().view(f"<u{width}").ravel()
    block = _Block(
        zip(*headers.tolist(), strict=True),
        integers.astype(np.int64),
        np.frombuffer(data[real_offset:], "<f8"),
    )
    if headers[0].max() >= len(Kind):
        raise ValueError("a step's kind is unknown")
    if headers[1:].sum(axis=1).tolist() != [integer_count, real_count]:
        raise ValueError("the steps' counts do not sum to those of the block")
    if block.integers.min(initial=0) < 0 or not np.isfinite(block.reals).all():
        raise ValueError("a number is out of range")
    return block


def _get_file_size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size
