"""Atomic file writes, and the checks that precede them."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cutline.core.errors import InputError, OutputError

PathName = str | os.PathLike[str]

HEADER_BYTES = 256  # read from a file to identify its format


class FileFormat(NamedTuple):
    description: str
    signature: bytes  # a regular expression that matches the start of a file of any version


RULE_FORMAT = FileFormat("a saved rule", rb'\s*\{\s*"format"\s*:\s*"cutline-rule"')
CERTIFICATE_FORMAT = FileFormat("a cutline certificate", rb"cutline certificate ")


def check_writable(path: PathName) -> None:
    """Raise `InputError` if `atomic_write` is certain to fail on `path`."""
    if os.path.isdir(path):
        raise InputError(f"Cannot write {path}: it is a directory.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only.")
    if _is_special_file(path):
        return
    directory = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(directory):
        raise InputError(f"Cannot write {path}: there is no directory {directory}.")
    if not os.access(directory, os.W_OK):
        raise InputError(f"Cannot write {path}: the directory {directory} is not writable.")


def check_replaceable(path: PathName, file_format: FileFormat) -> None:
    """Raise `InputError` unless `path` is writable, and is absent, empty or in `file_format`."""
    check_writable(path)
    header = _read_header(path)
    if header and not re.match(file_format.signature, header):
        raise InputError(
            f"{path} exists and is not {file_format.description}, so it is not replaced. "
            "Choose another name."
        )


def check_not_saved_result(path: PathName) -> None:
    """Raise `InputError` if `path` is a saved rule or a certificate."""
    header = _read_header(path)
    for file_format in (RULE_FORMAT, CERTIFICATE_FORMAT):
        if re.match(file_format.signature, header):
            raise InputError(
                f"{path} is {file_format.description}, so it is not replaced. Choose another name."
            )


def _read_header(path: PathName) -> bytes:
    """Return the first bytes of `path`, or none if it is not a regular file."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            return file.read(HEADER_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path} to check its format: {error.strerror}.") from error


@contextmanager
def atomic_write(path: PathName) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the block raises no exception."""
    check_writable(path)
    try:
        if _is_special_file(path):
            with open(path, "wb") as file:
                yield file
        else:
            # Resolving the path keeps a symbolic link pointing at the new content.
            with _open_replacement(Path(os.path.realpath(path))) as file:
                yield file
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: PathName, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def _is_special_file(path: PathName) -> bool:
    """Return whether `path` is a pipe or a device, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def _open_replacement(path: Path) -> Iterator[BinaryIO]:
    temporary_path = path.with_name(f".cutline-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            if path.exists():
                shutil.copymode(path, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
