"""Tables to CSV and TSV. A spreadsheet that opens the file never runs a text as a formula."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

from cutline.runtime.files import PathName, atomic_write

Rows = Iterable[Sequence[Any]]

BATCH_ROWS = 256
BUFFER_BYTES = 2**24
_FORMULA = re.compile(r"(?!\s*[+-][\d.,\s]*([eE][+-]?\d+)?%?\Z)(\s*[=+@-]|\t)")


def write_csv(path: PathName, columns: Sequence[str], rows: Rows, separator: str = ",") -> None:
    """Write UTF-8. Excel garbles non-ASCII text unless a byte-order mark precedes it."""
    with atomic_write(path) as file, SpooledTemporaryFile(BUFFER_BYTES) as ascii_prefix:
        # Only at the first non-ASCII batch, or at the end, is it known how the file must start.
        batches = (text.encode() for text in _format_batches(columns, rows, separator))
        for batch in batches:
            ascii_prefix.write(batch)
            if not batch.isascii():
                file.write(codecs.BOM_UTF8)
                break
        ascii_prefix.seek(0)
        shutil.copyfileobj(ascii_prefix, file)
        file.writelines(batches)


def print_csv(stream: TextIO, columns: Sequence[str], rows: Rows, separator: str = ",") -> None:
    stream.writelines(_format_batches(columns, rows, separator))


def _format_batches(columns: Sequence[str], rows: Rows, separator: str) -> Iterator[str]:
    """Text that a spreadsheet would run gets a leading apostrophe; None and NaN are empty."""
    remaining = chain([columns], rows)
    while batch := list(islice(remaining, BATCH_ROWS)):
        text = _join_plain_rows(batch, separator)
        if text is None:
            buffer = io.StringIO()
            writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
            writer.writerows(map(_escape_cell, row) for row in batch)
            text = buffer.getvalue()
        yield text


def _join_plain_rows(rows: Sequence[Sequence[Any]], separator: str) -> str | None:
    """Fast path for rows of strings. Return None if any cell needs quotes or an apostrophe."""
    try:
        text = "\n".join(map(separator.join, rows)) + "\n"
    except TypeError:
        return None
    separator_count = sum(map(len, rows)) - len(rows)
    if text.count("\n") != len(rows) or text.count(separator) != separator_count:
        return None
    if any(character in text for character in '"=@\r\t'.replace(separator, "")):
        return None
    digits = "0123456789" + ".,".replace(separator, "")
    non_digits = text.encode().translate(None, digits.encode())
    negative_count = non_digits.count(f"-{separator}".encode()) + non_digits.count(b"-\n")
    if b"+" not in non_digits and non_digits.count(b"-") == negative_count:
        return text
    sign_before_word = (
        rf"[+-](?![{digits}]*+(?:[eE][+-]?\d+)?(?:{re.escape(separator)}|\n))(?<!\w.)"
    )
    return None if re.search(sign_before_word, text) else text


def _escape_cell(cell: Any) -> Any:
    if not isinstance(cell, str):
        return None if cell != cell else cell
    if "\r" in cell:  # `csv` quotes only the line terminator that it writes
        cell = re.sub(r"\r\n?", "\n", cell)
    return "'" + cell if _FORMULA.match(cell) else cell
