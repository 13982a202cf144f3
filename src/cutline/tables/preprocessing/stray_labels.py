"""Signs that a target with more than two labels has a typo, or is not a class at all."""

import re
from itertools import combinations

import numpy as np

from cutline.core.arrays import Ints
from cutline.core.columns.levels import NO_LEVEL, Levels
from cutline.core.formatting import MAX_LISTED_VALUES, format_count, format_row_ranges, quote_value

MIN_ROWS_PER_CLASS = 3  # a rarer label may be a typo; many of them, a measurement
MAX_NUMERIC_CLASSES = 20
MAX_TEXT_CLASSES = 200
# One edit between labels this long is a typo. Shorter ones, such as ALL and AML, are often
# distinct, so one of them must also be rare.
MIN_WORD_LENGTH = 5
MIN_SHORT_WORD_LENGTH = 3
MAX_RARE_SIZE_RATIO = 0.25

# The end of a label that enumerates classes: "stage II", "group b", "LumA", "HER2+".
_ENUMERATOR = re.compile(r"(?:(?<![^\W\d_])(?i:[ivx]+[a-c]?|[a-z])|(?<=[a-z])[A-Z]|[-+])$")
_QUANTITY = re.compile(r"[\d<>=]")
_ACRONYM_EXCEPTIONS = frozenset({"YES", "NO", "TRUE", "PASS", "FAIL"})


def describe_stray_labels(levels: Levels) -> str | None:
    """Return the reason to doubt that all `levels` are classes, or None if there is none."""
    sizes = levels.count_rows(levels.indices != NO_LEVEL)
    is_numeric = not any(isinstance(name, str) for name in levels.names)
    is_sparse = len(sizes) > MAX_LISTED_VALUES and sizes.mean() < MIN_ROWS_PER_CLASS
    if is_sparse or len(sizes) > (MAX_NUMERIC_CLASSES if is_numeric else MAX_TEXT_CLASSES):
        return "If it is a measurement, set `target` to a column of class labels."
    if pair := _find_similar_levels(levels, sizes):
        rare, common = pair
        return (
            f"{quote_value(levels.names[rare])}, in {format_row_ranges(levels.indices == rare)}, "
            f"nearly matches {quote_value(levels.names[common])}. If it is a typo, correct it."
        )
    if sizes.min() < MIN_ROWS_PER_CLASS:
        level = int(sizes.argmin())
        rarest = quote_value(levels.names[level])
        return (
            f"{rarest} is only in {format_row_ranges(levels.indices == level)}. If it is a typo, "
            f"correct it; if it means no label, specify `missing` {rarest}."
        )
    return None


def format_class_sizes(levels: Levels) -> str:
    parts = []
    for level, label in enumerate(levels.names[:MAX_LISTED_VALUES]):
        rows = levels.indices == level
        size = int(rows.sum())
        detail = format_row_ranges(rows) if size < MIN_ROWS_PER_CLASS else format_count(size, "row")
        parts.append(f"{quote_value(label)} ({detail})")
    if len(levels.names) > MAX_LISTED_VALUES:
        parts.append("and more")
    return ", ".join(parts)


def is_probable_typo(label: str, common_label: str, size_ratio: float) -> bool:
    """`size_ratio` is the row count of `label` over that of `common_label`, and at most 1."""
    is_rare = size_ratio <= MAX_RARE_SIZE_RATIO
    shorter, longer = sorted((label.casefold(), common_label.casefold()), key=len)
    if len(shorter) == 1 and len(longer) > 1 and longer.isalpha():  # Y beside Yes
        return is_rare and longer.startswith(shorter) and not _is_enumeration(label, common_label)
    if _is_enumeration(label, common_label) or not _is_single_edit(shorter, longer):
        return False
    is_prefixed = longer[1:] == shorter  # typical and atypical
    if len(longer) >= MIN_WORD_LENGTH and not is_prefixed:
        return True
    return is_rare and len(longer) >= MIN_SHORT_WORD_LENGTH


def _find_similar_levels(levels: Levels, sizes: Ints) -> tuple[int, int] | None:
    """Return a level and a level with at least as many rows that it is probably a typo of."""
    order = np.argsort(sizes, kind="stable").tolist()
    text_levels = [level for level in order if isinstance(levels.names[level], str)]
    for rare, common in combinations(text_levels, 2):
        size_ratio = sizes[rare] / sizes[common]
        if is_probable_typo(str(levels.names[rare]), str(levels.names[common]), size_ratio):
            return rare, common
    return None


def _is_enumeration(first: str, second: str) -> bool:
    """Return whether the labels are acronyms, or differ in a number or a final enumerator."""
    if _QUANTITY.findall(first) != _QUANTITY.findall(second):
        return True
    if first.isupper() and second.isupper() and max(len(first), len(second)) < MIN_WORD_LENGTH:
        return _ACRONYM_EXCEPTIONS.isdisjoint((first, second))
    return _ENUMERATOR.sub("", first) == _ENUMERATOR.sub("", second)


def _is_single_edit(first: str, second: str) -> bool:
    """Return whether one insertion, deletion, substitution or transposition joins the two."""
    prefix_length = _count_common_prefix(first, second)
    first_rest = first[prefix_length:][::-1]
    second_rest = second[prefix_length:][::-1]
    suffix_length = _count_common_prefix(first_rest, second_rest)
    first_rest = first_rest[suffix_length:]
    second_rest = second_rest[suffix_length:]
    is_transposed = len(first_rest) == 2 and first_rest == second_rest[::-1]
    return is_transposed or max(len(first_rest), len(second_rest)) <= 1


def _count_common_prefix(first: str, second: str) -> int:
    shorter_length = min(len(first), len(second))
    mismatches = (index for index in range(shorter_length) if first[index] != second[index])
    return next(mismatches, shorter_length)
