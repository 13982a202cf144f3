"""How a column writes its numbers. Each is converted once from decimal text, so rounds exactly."""

import re
from typing import NamedTuple

from cutline.core.columns.normalization import Percentage, format_cell, simplify_number
from cutline.core.columns.units import respell_unit

CURRENCIES = "$€£¥"
PERCENT = "%"
OTHER_MARK = {".": ",", ",": "."}
ACCOUNTING_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")  # (1.5) and 1.5-
AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is 1234 or 1.234
# By decimal mark: a number in which the other mark separates thousands.
GROUPED_NUMBER = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?")
    for mark, other in OTHER_MARK.items()
}
_NON_NUMBER_PREFIX = re.compile(r"[A-Za-z]|\d+[-/:]\d")
_SPACE_GROUPED_NUMBER = re.compile(r"[+-]?\d{1,3}([ ']\d{3})+([.,]\d*)?")
_TYPOGRAPHY = {0x2013: "-", 0x2212: "-", 0x2019: "'", 0xFF0B: "+", 0xFF0D: "-", 0xFF0E: "."}


class NumberFormat(NamedTuple):
    decimal_mark: str = "."  # in a saved rule, "" if the training values do not determine it
    has_thousands: bool = False  # the other mark separates thousands
    unit: str = ""
    has_accounting_negatives: bool = False
    # Among percentages, a stored number up to this magnitude is a fraction; above, an error.
    max_fraction: float = 1.0

    def format_level(self, value: float) -> int | float | str:
        """Return a number as the name of a class or level."""
        if not self.unit:
            return simplify_number(value)
        if self.unit == PERCENT:
            return format_cell(Percentage(value))
        text = format_cell(value)
        return f"{self.unit}{text}" if self.unit in CURRENCIES else f"{text} {self.unit}"

    def parse_number(self, text: str) -> float | None:
        """Return the value of normalized `text`, or None if it is no number in this format."""
        if _NON_NUMBER_PREFIX.match(text):  # a fast path for names, dates and times
            return None
        exponent = ""
        if self.unit:
            text = respell_unit(text, self.unit)
        if self.unit and self.unit in text:
            text = text.replace(self.unit, "", 1).strip()
            exponent = "e-2" if self.unit == PERCENT else ""
        elif self.unit == PERCENT and text != "0":
            return None  # 45 among percentages may be 45% or 4500%
        if not text.isascii():
            text = text.translate(_TYPOGRAPHY)
        if self.has_accounting_negatives and (negative := ACCOUNTING_NEGATIVE.fullmatch(text)):
            text = f"-{negative[1] or negative[2]}"
        if _SPACE_GROUPED_NUMBER.fullmatch(text):
            text = text.replace(" ", "").replace("'", "")
        thousands_mark = OTHER_MARK[self.decimal_mark]
        if thousands_mark in text:
            if not self._is_grouped(text):
                return None
            text = text.replace(thousands_mark, "")
        if "_" in text or "n" in text.lower():  # `float` accepts 1_0, Inf and NaN
            return None
        try:
            return float(text.replace(",", ".") + exponent)
        except ValueError:
            return None

    def _is_grouped(self, text: str) -> bool:
        if not self.has_thousands and AMBIGUOUS_NUMBER.fullmatch(text.lstrip("+-")):
            return False
        return GROUPED_NUMBER[self.decimal_mark].fullmatch(text) is not None


PLAIN_NUMBERS = NumberFormat()
