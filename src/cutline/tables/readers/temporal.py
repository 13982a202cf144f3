"""Dates and durations, which SPSS, Stata and SAS store as numbers with a display format."""

import datetime
import re
from collections.abc import Callable
from functools import partial
from typing import Any

Converter = Callable[[float], Any]

SPSS_EPOCH = datetime.datetime(1582, 10, 14)
EPOCH_1960 = datetime.datetime(1960, 1, 1)  # of Stata and SAS
SECOND = datetime.timedelta(seconds=1)
DAY = datetime.timedelta(days=1)
STATA_WEEKS_PER_YEAR = 52


def _convert_datetime(epoch: datetime.datetime, unit: datetime.timedelta, value: float) -> Any:
    return epoch + unit * value


def _convert_date(epoch: datetime.datetime, unit: datetime.timedelta, value: float) -> Any:
    moment = epoch + unit * value
    return moment.date() if moment.time() == datetime.time() else moment


def _convert_duration(value: float) -> datetime.timedelta:
    return SECOND * value


def _convert_period(months_per_period: int, value: float) -> datetime.date:
    years, month_index = divmod(int(value) * months_per_period, 12)
    return datetime.date(EPOCH_1960.year + years, month_index + 1, 1)


def _convert_week(value: float) -> datetime.date:
    years, weeks = divmod(int(value), STATA_WEEKS_PER_YEAR)
    return datetime.date(EPOCH_1960.year + years, 1, 1) + datetime.timedelta(weeks=weeks)


_SAS_CONVERTERS: dict[str, Converter] = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT|[EB]8601D[TNXZ]|IS8601D[TNZ]|NLDATM": partial(
        _convert_datetime, EPOCH_1960, SECOND
    ),
    r"DATE|DDMMYY|MMDDYY|MMYY|YY|MON(YY|NAME)|WEEKDAT|WORDDAT|JULIAN|NLDATE|EURDF|YEAR"
    r"|([EB]|IS)8601DA": partial(_convert_date, EPOCH_1960, DAY),
    r"TIME|TOD|HHMM|MMSS|([EB]|IS)8601T": _convert_duration,
}
# By file extension: a regular expression for the start of a display format, and its converter.
_CONVERTERS: dict[str, dict[str, Converter]] = {
    "sav": {
        r"DATETIME|YMDHMS": partial(_convert_datetime, SPSS_EPOCH, SECOND),
        r"[AEJS]?DATE|QYR|MOYR|WKYR": partial(_convert_date, SPSS_EPOCH, SECOND),
        r"[DM]?TIME": _convert_duration,
    },
    "dta": {
        r"%-?t[cC]": partial(_convert_datetime, EPOCH_1960, SECOND / 1000),
        r"%-?t?d": partial(_convert_date, EPOCH_1960, DAY),
        r"%-?tw": _convert_week,
        r"%-?tm": partial(_convert_period, 1),
        r"%-?tq": partial(_convert_period, 3),
        r"%-?th": partial(_convert_period, 6),
    },
    "sas7bdat": _SAS_CONVERTERS,
    "xpt": _SAS_CONVERTERS,
}


def convert_temporal_cells(cells: list[Any], display_format: str, extension: str) -> list[Any]:
    """Return `cells` as dates or durations if `display_format` is a temporal format."""
    for pattern, converter in _CONVERTERS[extension].items():
        if re.match(pattern, display_format):
            return [_convert_cell(cell, converter) for cell in cells]
    return cells


def _convert_cell(cell: Any, converter: Converter) -> Any:
    try:
        return converter(cell) if isinstance(cell, int | float) else cell
    except OverflowError, ValueError:  # NaN, or a code outside the calendar
        return cell
