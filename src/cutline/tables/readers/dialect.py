"""Splitting lines of text into cells, and detecting the separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from cutline.core.columns.messages import make_error
from cutline.tables.raw_table import ReadRequest
from cutline.tables.readers.header import MAX_SEARCHED_ROWS, Header, find_header

SPACES = " "  # aligned text
WIDE_GAPS = "  "  # aligned text whose cells may contain single spaces
SEPARATORS = ("\t", ";", "|", ",", SPACES, WIDE_GAPS)  # the first wins a tie
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
_WIDE_GAP = re.compile(r"\s*\t\s*|\s{2,}")
_DECLARED_SEPARATOR = re.compile(r'"?sep=([,;|\t:])')


class Dialect(NamedTuple):
    separator: str
    header: Header


def split_rows(text: str, separator: str) -> Any:
    """Return a `csv.reader` of the text."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif separator == WIDE_GAPS:
        lines = (_WIDE_GAP.sub("\t", line.strip()) for line in lines)
        separator = "\t"
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def detect_dialect(head: str, request: ReadRequest) -> Dialect:
    """Choose the separator under which the header has the required names and the rows its width."""
    candidates = []
    for separator in _list_separators(head, request):
        try:
            rows = list(islice(split_rows(head, separator), MAX_SEARCHED_ROWS))
        except csv.Error:  # a wrong separator makes one oversized cell of a long line
            continue
        header = find_header(rows, request)
        width = len(header.get_names(rows))
        widths = [len(row) for row in rows[header.row_index + 1 :] if row]
        regular_fraction = widths.count(width) / len(widths) if widths and width > 1 else 0
        score = (header.match_count, width > 1, regular_fraction)
        candidates.append((score, Dialect(separator, header)))
    if not candidates:
        raise make_error(
            f"{request.source} has an unterminated cell. Check its quotes and `separator`."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _list_separators(head: str, request: ReadRequest) -> list[str]:
    if (option := request.options.separator) is not None:
        return [_parse_separator(option)]
    if declared := _DECLARED_SEPARATOR.match(head):
        return [declared[1]]
    separators = [mark for mark in SEPARATORS if mark in head or mark in ("\t", SPACES)]
    if (trained := request.training_dialect.separator) is not None:
        separators.insert(0, _parse_separator(trained))
    return separators


def _parse_separator(option: str) -> str:
    separator = _SEPARATOR_NAMES.get(option.lower(), option)
    if len(separator) != 1 or separator in '"\r\n' or not separator.isascii():
        raise make_error("`separator` must be one ASCII character, 'tab' or 'space'.")
    return separator
