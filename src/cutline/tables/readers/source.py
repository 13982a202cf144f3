"""A file or standard input as decompressed bytes, and bytes as UTF-8."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from cutline.core.columns.messages import make_error, make_note
from cutline.core.errors import InputError
from cutline.core.notes import Note
from cutline.runtime.files import PathName
from cutline.tables import limits
from cutline.tables.raw_table import ReadRequest

STANDARD_INPUT = "-"
UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16"]
LEGACY_ENCODINGS = ["cp1252", "cp932"]
ENCODING_NOTE_CODE = "text_encoding"
CHUNK_BYTES = 2**24
MAX_DEFLATE_RATIO = 1032


class Source(NamedTuple):
    name: str  # the file as the user named it
    data: bytes


def read_source(path: PathName) -> Source:
    """Read a file, or standard input for "-", and decompress gzip."""
    name = "standard input" if path == STANDARD_INPUT else os.fspath(path)
    try:
        if path == STANDARD_INPUT:
            data = _read_stream(sys.stdin.buffer, name)
        else:
            with open(path, "rb") as file:
                byte_count = os.fstat(file.fileno()).st_size
                limits.check_file_size(name, byte_count)
                data = file.read() if byte_count else _read_stream(file, name)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    return Source(name, _decompress_gzip(data, name) if data.startswith(b"\x1f\x8b") else data)


def convert_to_utf8(request: ReadRequest) -> tuple[bytes, list[Note]]:
    """Return the text in UTF-8, and a note on its encoding unless that is UTF-8."""
    data = request.data
    encoding = request.options.encoding
    if encoding is None:
        if data.isascii() and b"\0" not in data[:2]:  # spares most files the detector's import
            return data, []
        encoding = _detect_encoding(data, request.training_dialect.encoding)
    try:
        converted = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"There is no text encoding {encoding!r}.") from None
    except UnicodeError as error:
        raise make_error(
            f"{request.source} is not {encoding} text ({error}). If it is a table in another "
            "encoding, specify `encoding`."
        ) from error
    if codecs.lookup(encoding).name.startswith("utf-8"):
        return converted, []
    text = f"The text is read as {encoding}. If characters look wrong, specify `encoding`."
    return converted, [make_note(ENCODING_NOTE_CODE, text)]


@contextmanager
def add_encoding_advice(notes: Sequence[Note]) -> Iterator[None]:
    """Append the note on a legacy encoding to any error, as wrong characters may be its cause."""
    try:
        yield
    except InputError as error:
        advice = [note for note in notes if note.code == ENCODING_NOTE_CODE]
        if not advice or advice[0] in str(error):
            raise
        raise make_error(f"{error} {advice[0]}") from None


def _detect_encoding(data: bytes, training_encoding: str | None) -> str:
    import chardet

    legacy_encodings = [training_encoding] if training_encoding else LEGACY_ENCODINGS
    # chardet does not check `no_match_encoding` against the data; the caller's decoding does.
    # It needs much Japanese text to accept cp932, which a mostly numeric table does not have.
    result = chardet.detect(
        data,
        include_encodings=UNICODE_ENCODINGS + legacy_encodings,
        max_bytes=len(data),
        no_match_encoding=legacy_encodings[-1],
    )
    return result["encoding"] or UNICODE_ENCODINGS[0]


def _decompress_gzip(data: bytes, name: str) -> bytes:
    try:
        # Counting first keeps a small file that expands to a huge one out of memory.
        if len(data) * MAX_DEFLATE_RATIO > limits.MAX_UNPACKED_BYTES:
            with gzip.open(io.BytesIO(data)) as file:
                while file.read(CHUNK_BYTES):
                    limits.check_unpacked_size(name, file.tell())
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from error


def _read_stream(stream: BinaryIO, name: str) -> bytes:
    buffer = io.BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        limits.check_file_size(name, buffer.tell() + len(chunk))
        buffer.write(chunk)
    return buffer.getvalue()
