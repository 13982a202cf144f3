"""Columns that identify the observations, and predict nothing."""

import re

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.columns.column import Column
from cutline.tables.preprocessing.type_inference import has_only_integers, is_numeric

MIN_COUNTER_ROWS = 20  # fewer consecutive numbers may be a measurement
MIN_DISTINCT_VALUES = 10  # fewer repeated values are categories
MIN_UNIQUE_FRACTION = 0.9
MAX_SPARSE_LEVELS = 20  # more levels, with under two rows each, are not categories
MIN_EXPECTED_TIES = 5  # a measurement then has no tie with probability below 1%

_UNIT = r"subj(ect)?|pat(ient)?|participant|respondent|case|fall|record|sample|row|obs(ervation)?"
_NUMBER = r"id|no|nr|num|number|nummer|code( number)?"
_REGISTER = (
    r"serial|employee|customer|account|hospital|nhs|chart|medical[\W_]*record|study|screening"
    r"|randomi[sz]ation|specimen|accession"
)
# Names that mean an identifier, which may repeat when a subject has several rows.
_SUBJECT_NAME = re.compile(
    r"(.*[\W_])?(id|ID|Id)|(id|ID|Id)[\W_].*|.*[a-z](ID|Id)|Unnamed: 0|__index_.*"
    rf"|(?i:(subject|patient|participant|respondent)([\W_]*({_NUMBER})\.?)?|(u?subj|pt)id)"
)
# Names that mean an identifier if the values are unique.
_SERIAL_NAME = re.compile(
    rf"(?i)({_UNIT}|{_REGISTER})[\W_]*({_NUMBER})\.?|({_UNIT}|serial|accession)\.?"
    r"|#|no\.|nr\.?|n°|n[uú]m[eé]ro|idx|rownames?|ident(ifier)?|seqn|s\.?no\.?|mrn|[psu]id|番号"
)
# Names that a measurement may have too, such as the gas NO or a copy number.
_AMBIGUOUS_NAME = re.compile(
    rf"(?i:(.*[\W_])?({_NUMBER}|index|key)\.?|.*nummer)|.*[a-z](No|Nr|Num|Number|Code|Key)\.?"
)


def is_identifier(column: Column) -> bool:
    """Return whether the values, or the name together with the values, identify the rows."""
    is_subject = _SUBJECT_NAME.fullmatch(column.name) is not None
    is_serial = _SERIAL_NAME.fullmatch(column.name) is not None
    is_text = column.has_text and not is_numeric(column)
    if not (is_subject or is_serial or is_text or has_ambiguous_name(column.name)):
        return False
    if not is_text and not has_only_integers(column.numbers):
        return False
    value_count = len(column.texts) + len(np.unique(column.numbers[~np.isnan(column.numbers)]))
    filled_count = np.count_nonzero(~column.is_missing)
    has_many_values = value_count >= MIN_DISTINCT_VALUES
    is_nearly_unique = has_many_values and value_count >= MIN_UNIQUE_FRACTION * filled_count
    if is_subject and value_count > MIN_DISTINCT_VALUES:
        return True
    if is_subject or is_serial:
        return bool(is_nearly_unique or value_count == filled_count > 2)
    if is_text:
        return bool(is_nearly_unique or has_sparse_levels(value_count, int(filled_count)))
    return bool(value_count == filled_count > 2) and _is_assigned_sequence(column.numbers)


def has_sparse_levels(level_count: int, row_count: int) -> bool:
    return level_count > max(MAX_SPARSE_LEVELS, row_count / 2)


def has_ambiguous_name(name: str) -> bool:
    return _AMBIGUOUS_NAME.fullmatch(name) is not None


def is_row_counter(column: Column) -> bool:
    """Return whether the values rise by 1 in each row, from 0, 1 or a number such as 1001."""
    numbers = column.numbers
    if len(numbers) < MIN_COUNTER_ROWS or abs(numbers[1] - numbers[0] - 1) > 0:
        return False
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < MIN_COUNTER_ROWS or numbers[0] % 100 not in (0, 1):
        return False
    return bool((np.diff(numbers) == 1).all())


def _is_assigned_sequence(numbers: Floats) -> bool:
    """Return whether distinct integers are sorted, or too dense to be distinct by chance."""
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 2:
        return False
    pair_count = len(numbers) * (len(numbers) - 1) / 2
    expected_ties = pair_count / (np.ptp(numbers) + 1)
    rising_fraction = np.mean(np.diff(numbers) > 0)
    return bool(expected_ties >= MIN_EXPECTED_TIES or rising_fraction >= MIN_UNIQUE_FRACTION)
