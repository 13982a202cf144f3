"""Whether a column holds numbers, dates or categories, judged by its values."""

import re
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.columns.column import Column
from cutline.core.columns.encoder import INFINITY

MAX_INSPECTED_VALUES = 1_000
MAX_SCALE_LEVELS = 10  # with more distinct values, numbers are a measurement
MIN_CODE_COUNT = 5  # of distinct texts such as "PC 17599"; fewer may be typos
MIN_CODE_FRACTION = 0.1

# A number in another format than the rest of its column.
_MALFORMED_NUMBER = re.compile(
    r"[+-]?[$€£¥]?\d*[.,][\d.,]*\d( ?(%|[^\W\d]{1,6}))?|[+-]?\d+( ?%)?|[<>] ?0[.,]\d+"
)
_NUMBER_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?[^\d\s]{1,6}(/\S{1,14})?")
_INTERVAL = re.compile(r"(?i)([<>≤≥]=? ?\d+|\d+ ?(\+|(or )?(more|less|fewer)|以上)|\d\d?-\d\d?)")
_ALPHANUMERIC_CODE = re.compile(r"[^\W\d_].*\d.*")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\3\d{2,4})([ T]\d\d?:\d\d.*)?"
    r"|[A-Za-z]{3,9} \d\d?, \d{4}|-?\d\d+:[0-5]\d:[0-5]\d.*"
    r"|(19|20)\d\d-(0[1-9]|1[0-2])|(0[1-9]|1[0-2])/(19|20)\d\d"
)
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4]):[0-5]\d(:[0-5]\d)?( ?[AP]M)?")
_DATE_NAME = re.compile(r"(?i:(.*[\W_])?(date|datum|fecha|dob)([\W_].*)?)|.*[a-z]Date|.*日付?")
_DAY_NUMBER_RANGES = (3_000, 60_000), (19_000_101, 21_001_231)  # spreadsheet serials, yyyymmdd


def is_numeric(column: Column) -> bool:
    """Return whether the column is meant as numbers, so that any text in it is an error."""
    if column.format.number_format is None:
        return False
    if value_labels := column.variable.value_labels:
        return not all(value in value_labels for value in column.factorize_values()[0])
    if not column.has_text:
        return True
    texts = column.texts[:MAX_INSPECTED_VALUES]
    counts = column.count_texts()[:MAX_INSPECTED_VALUES]
    numbers = column.numbers[~np.isnan(column.numbers)]
    distinct_count = len(np.unique(numbers[:MAX_INSPECTED_VALUES]))
    if has_only_integers(numbers):
        is_short_scale = distinct_count + len(texts) <= MAX_SCALE_LEVELS
        if is_short_scale and all(map(_INTERVAL.fullmatch, texts)):  # 0, 1, 2, 3+
            return False
        code_count = _count_matches(_ALPHANUMERIC_CODE, texts)
        has_many_texts = column.is_text.sum() >= MIN_CODE_FRACTION * len(numbers)
        if has_many_texts and code_count >= max(MIN_CODE_COUNT, len(texts) / 2):  # ticket numbers
            return False
    if len(texts) > MAX_SCALE_LEVELS and _has_majority(_NUMBER_WITH_UNIT, texts):  # kg and lb
        return True
    if distinct_count > max(MAX_SCALE_LEVELS, len(texts)):  # a measurement with many a "<5"
        return True
    if len(numbers) and all(map(INFINITY.fullmatch, texts)):
        return True
    malformed_count = counts[[_is_malformed_number(text) for text in texts]].sum()
    return bool(len(numbers) + malformed_count >= column.is_text.sum() - malformed_count)


def has_dates(column: Column) -> bool:
    """Return whether the column holds dates, times of day or durations."""
    if not column.has_text:
        if not _DATE_NAME.fullmatch(column.name):
            return False
        minimum = np.nanmin(column.numbers)
        maximum = np.nanmax(column.numbers)
        return any(lower <= minimum and maximum <= upper for lower, upper in _DAY_NUMBER_RANGES)
    texts = column.texts[:MAX_INSPECTED_VALUES]
    if _has_majority(_DATE, texts):
        return not is_numeric(column)
    # In titres such as 1:20 and 1:40, the first number is constant.
    hours = {text.partition(":")[0] for text in texts}
    return len(hours) > 1 and all(map(_TIME_OF_DAY.fullmatch, texts)) and not is_numeric(column)


def has_only_integers(numbers: Floats) -> bool:
    """Return whether every number is an integer or NaN."""
    return not (np.floor(numbers) < numbers).any()


def _is_malformed_number(text: str) -> bool:
    return bool(_MALFORMED_NUMBER.fullmatch(text)) and not _DATE.fullmatch(text)


def _count_matches(pattern: re.Pattern[str], texts: Sequence[str]) -> int:
    return sum(pattern.fullmatch(text) is not None for text in texts)


def _has_majority(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return 2 * _count_matches(pattern, texts) > len(texts)
