"""Inferring each column's `NumberFormat` from its first cells."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from cutline.core.columns.normalization import DEFAULT_MISSING_CODES, Percentage, format_cell
from cutline.core.columns.number_format import (
    ACCOUNTING_NEGATIVE,
    AMBIGUOUS_NUMBER,
    CURRENCIES,
    GROUPED_NUMBER,
    OTHER_MARK,
    PERCENT,
    NumberFormat,
)
from cutline.core.columns.units import UNIT_SUFFIX, make_unit_key, respell_unit

MIN_UNIT_FRACTION = 0.9  # of a column's cells must end in a unit
MIN_UNIT_CELLS = 3
MAX_RESPELLED_LEVELS = 10  # so few values, such as "1 year" and "5 years", are categories
_SYMBOL = re.compile(f"[{PERCENT}{CURRENCIES}]")
_NUMBER = re.compile(r"(?m)^[^\w\n.,]*([\d.,' \xa0\u202f]*\d)(?:[eE][+-]?\d+)?[^\w\n.,]*$")
_NON_NUMERIC_CHARACTER = re.compile(r"[^\d\s.,-]")
_DECIMAL_POINT_NUMBER = re.compile(r"(?m)^-?(0?\.\d+|\d+\.(\d\d?|\d{4,}))$")
_CHOICE_LIST = re.compile(r"[1-9]\d?(,[1-9]\d?)+")

Marks = tuple[str, bool]  # the decimal mark, and whether the other mark separates thousands


def infer_number_formats(
    samples: Sequence[Sequence[Any]],
    decimal_mark: str | None,
    separator: str,
    training_formats: Mapping[int, NumberFormat],
) -> list[NumberFormat]:
    """Return the format of each column of `samples`.

    A column in `training_formats` keeps its unit. It may use other marks than in training, since
    a scoring file may come from another program, but training settles a number such as 1.234.
    """
    texts = [_join_text_cells(cells) for cells in samples]
    formats = [
        training_formats.get(index) or NumberFormat("", unit=_infer_unit(text))
        for index, text in enumerate(texts)
    ]
    texts = [_remove_unit(text, known.unit) for text, known in zip(texts, formats, strict=True)]
    if decimal_mark:
        marks = [(decimal_mark, True)] * len(texts)
    else:
        marks = _infer_marks(texts, samples, formats, separator)
    return [
        known._replace(
            decimal_mark=mark,
            has_thousands=has_thousands,
            has_accounting_negatives=known.has_accounting_negatives or _is_accounting(text),
        )
        for known, (mark, has_thousands), text in zip(formats, marks, texts, strict=True)
    ]


def _join_text_cells(cells: Sequence[Any]) -> str:
    types = set(map(type, cells))
    if types == {str}:
        return "\n".join(cells)
    if Percentage in types:
        cells = [format_cell(cell) if type(cell) is Percentage else cell for cell in cells]
    return "\n".join([cell for cell in cells if type(cell) is str])


def _infer_marks(
    texts: list[str], samples: Sequence[Sequence[Any]], formats: list[NumberFormat], separator: str
) -> list[Marks]:
    has_commas = any("," in text for text in texts) or any(
        known.decimal_mark == "," for known in formats
    )
    has_points = any("." in text for text in texts)
    if not has_commas and (not has_points or any(map(_DECIMAL_POINT_NUMBER.search, texts))):
        return [(".", False)] * len(texts)
    columns = [_NUMBER.findall(text) for text in texts]
    votes = [sum(map(_vote_on_mark, numbers)) for numbers in columns]
    is_list = [
        not known.decimal_mark and _is_choice_list(numbers, cells)
        for numbers, cells, known in zip(columns, samples, formats, strict=True)
    ]
    file_mark = _get_winning_mark(
        sum(vote for vote, skip in zip(votes, is_list, strict=True) if not skip)
    )
    accepts_lists = file_mark == "," or (not file_mark and separator == ";")
    marks = []
    for numbers, vote, known, is_choice_list in zip(columns, votes, formats, is_list, strict=True):
        if is_choice_list and not accepts_lists:
            marks.append(_reject_mark(","))
        elif mark := _get_winning_mark(vote):
            is_as_trained = known.has_thousands and known.decimal_mark == mark
            marks.append((mark, is_as_trained or _has_thousands(numbers, mark)))
        else:
            marks.append(_resolve_ambiguous_marks(numbers, known, file_mark, separator))
    return marks


def _resolve_ambiguous_marks(
    numbers: list[str], known: NumberFormat, file_mark: str, separator: str
) -> Marks:
    """Choose the marks of a column in which no number determines the decimal mark."""
    ambiguous = next(filter(AMBIGUOUS_NUMBER.fullmatch, map(str.strip, numbers)), None)
    if ambiguous is None:
        return file_mark or known.decimal_mark or ".", known.has_thousands
    used_mark = ambiguous[-4]
    if known.has_thousands or used_mark == known.decimal_mark:
        if file_mark in ("", known.decimal_mark):
            return known.decimal_mark, known.has_thousands
        return _reject_mark(used_mark)
    if file_mark:
        return file_mark, _has_thousands(numbers, file_mark)
    # 1.048 may be 1048 next to 637, and wherever semicolons suggest a decimal comma.
    if used_mark == "," or separator == ";" or any(len(number) == 3 for number in numbers):
        return _reject_mark(used_mark)
    return ".", False


def _reject_mark(mark: str) -> Marks:
    """Return marks under which a cell with `mark` stays text, so that its use is an error."""
    return OTHER_MARK[mark], False


def _get_winning_mark(vote: int) -> str:
    if vote == 0:
        return ""
    return "." if vote > 0 else ","


def _vote_on_mark(number: str) -> int:
    """Return 1 if `number` requires a decimal point, -1 if a decimal comma, and otherwise 0."""
    point_index = number.rfind(".")
    comma_index = number.rfind(",")
    if point_index == comma_index or AMBIGUOUS_NUMBER.fullmatch(number.strip()):
        return 0
    last_mark, vote = (".", 1) if point_index > comma_index else (",", -1)
    if number.count(last_mark) == 1:
        return vote
    # 1,234,567 implies a decimal point; the date 1.2.2024 implies nothing.
    return -vote if GROUPED_NUMBER[OTHER_MARK[last_mark]].fullmatch(number) else 0


def _is_choice_list(numbers: list[str], cells: Sequence[Any]) -> bool:
    """Return whether the cells can be answers to a multiple-choice question: 2, "1,3", 1."""
    if not all(_CHOICE_LIST.fullmatch(number) for number in numbers if "," in number):
        return False
    lists = [number for number in numbers if "," in number]
    if not 0 < len(lists) < len(cells):
        return False
    return all(int(a) < int(b) for text in lists for a, b in pairwise(text.split(",")))


def _has_thousands(numbers: list[str], decimal_mark: str) -> bool:
    """Return False if 1,234 is more likely a typo: among 1.567, or alone among small numbers."""
    if any(decimal_mark in number and AMBIGUOUS_NUMBER.fullmatch(number) for number in numbers):
        return False
    grouped_count = sum(OTHER_MARK[decimal_mark] in number for number in numbers)
    if grouped_count == 1 and len(numbers) > 2:
        return any(number[:3].isdigit() for number in numbers if len(number) > 2)
    return grouped_count > 0


def _infer_unit(text: str) -> str:
    """Return the symbol that most numbers carry, or the one suffix that nearly all cells do."""
    if not _NON_NUMERIC_CHARACTER.search(text):
        return ""
    if symbol := _SYMBOL.search(text):
        numbers = [match[0] for match in _NUMBER.finditer(text)]
        if 2 * sum(symbol[0] in number for number in numbers) > len(numbers):
            return symbol[0]
    counts = Counter(UNIT_SUFFIX.findall(text))
    if len(set(map(make_unit_key, counts))) != 1:
        return ""
    cells = [cell for cell in map(str.strip, text.split("\n")) if cell not in DEFAULT_MISSING_CODES]
    if len(counts) > 1 and len(set(cells)) <= MAX_RESPELLED_LEVELS:
        return ""
    [(unit, _)] = counts.most_common(1)
    cells = [respell_unit(cell, unit) for cell in cells]
    unit_count = sum(
        cell.endswith(unit) and bool(_NUMBER.match(cell.removesuffix(unit))) for cell in cells
    )
    return unit if unit_count >= max(MIN_UNIT_FRACTION * len(cells), MIN_UNIT_CELLS) else ""


def _remove_unit(text: str, unit: str) -> str:
    if unit and not _SYMBOL.fullmatch(unit):
        return UNIT_SUFFIX.sub("", text)
    return text.replace(unit, "")


def _is_accounting(text: str) -> bool:
    """Return False for a single (3) or 3-, or any next to a plain negative: it may be a typo."""
    if "(" not in text and "-\n" not in text:
        return False
    cells = list(map(str.strip, text.split("\n")))
    negative_count = sum(ACCOUNTING_NEGATIVE.fullmatch(cell) is not None for cell in cells)
    return negative_count > 1 and not any(re.match(r"-[\d.,]", cell) for cell in cells)
