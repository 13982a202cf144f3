"""Cells as text, and the keys under which two names or two levels are equal."""

import datetime
import re
import unicodedata
from decimal import Decimal
from typing import Any

MAX_EXACT_INTEGER = 2**53  # of a float
DEFAULT_MISSING_CODES = frozenset(
    {"", ".", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NULL", "null"}
    | {"NaN", "nan", "NAN", "-nan"}
    | {"#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"}
)
# ANSI escapes, NUL padding, zero-width spaces, and the apostrophe that the CSV writer adds.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\x1a\u200b\ufeff]|^'(?=[=+@-])")
_GENOTYPE = re.compile(r"(?:([a-z])/?\1)+")
_INTEGER_AS_FLOAT = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0")


class Percentage(float):
    """A fraction that a spreadsheet displays as a percentage: 0.45 is 45%."""


def normalize_text(text: str) -> str:
    """Compose accents, collapse whitespace, and remove invisible characters and single quotes."""
    if not (text.isascii() and text.isprintable()) or "'" in text:
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    elif " " not in text:
        return text
    text = " ".join(text.split())
    is_quoted = len(text) > 1 and text[0] == text[-1] == "'"
    return text[1:-1].strip() if is_quoted else text


def strip_zero_fraction(text: str) -> str:
    """Return "2" for "2.0", which is how programs write an integer stored as a float."""
    match = _INTEGER_AS_FLOAT.fullmatch(text)
    return match[1] if match else text


def is_case_sensitive(level: str) -> bool:
    """Return whether `level` is a genotype: AA, Aa and aa are three levels."""
    return _GENOTYPE.fullmatch(_compact_level(level).casefold()) is not None


def make_level_key(level: str) -> str:
    """Return a key that ignores case, spaces, character width and a final period."""
    compact = _compact_level(level)
    return compact if is_case_sensitive(compact) else compact.casefold()


def make_name_key(name: str) -> str:
    """Return a key that ignores case, spaces and underscores."""
    folded = unicodedata.normalize("NFKC", normalize_text(name)).casefold()
    return folded.replace(" ", "").replace("_", "")


def simplify_number(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) < MAX_EXACT_INTEGER else value


def format_cell(cell: Any) -> str:
    """Return any cell as text, independently of the file format that stored it."""
    if type(cell) is str:
        return cell
    match cell:
        case None:
            return ""
        case bool():
            return str(cell).upper()
        case Percentage():
            return f"{Decimal(repr(float(cell))).scaleb(2):f}%"
        case float():
            return str(simplify_number(cell))
        case datetime.date():
            return cell.isoformat()
        case datetime.timedelta():
            return _format_duration(cell)
    return str(cell)


def _format_duration(duration: datetime.timedelta) -> str:
    sign = "-" if duration < datetime.timedelta() else ""
    hours, remainder = divmod(abs(duration), datetime.timedelta(hours=1))
    minutes_and_seconds = str(remainder).removeprefix("0:")
    return f"{sign}{hours:02}:{minutes_and_seconds}"


def _compact_level(level: str) -> str:
    compact = unicodedata.normalize("NFKC", level).replace(" ", "").removesuffix(".")
    return strip_zero_fraction(compact)
