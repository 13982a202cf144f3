"""The unit that follows a number, as in "68 kg", and its equivalent spellings."""

import re
import unicodedata

_LETTER = r"[^\W\d_]"
_FIRST_CHARACTER = rf"(?:{_LETTER}|[°‰\N{{MULTIPLICATION SIGN}}])"
# After a space, a unit may have digits and spaces: mL/min/1.73m2, mm Hg. But 12A3 is a code.
_SPACED_UNIT = rf"(?<= ){_FIRST_CHARACTER}(?:[\w/^.°]| (?={_LETTER})){{0,19}}"
_ATTACHED_UNIT = rf"{_FIRST_CHARACTER}(?:{_LETTER}|[/°]){{0,7}}(?:(?<=/m)[23])?"
UNIT_SUFFIX = re.compile(rf"(?m)(?<=\d) ?({_SPACED_UNIT}|{_ATTACHED_UNIT}) *$")
_PLURAL_ENDING = re.compile(r"(?<=[a-z]{3})s$")


def make_unit_key(unit: str) -> str:
    """Return a key that is equal for mL and ml, m² and m2, day and days, but not mM and mm."""
    key = unicodedata.normalize("NFKC", unit).replace(" ", "").replace("L", "l")
    return _PLURAL_ENDING.sub("", key)


def respell_unit(text: str, unit: str) -> str:
    """Return `text` with an equivalent spelling of `unit` replaced by `unit`."""
    if text.endswith(unit) or text.startswith(unit):
        return text
    match = UNIT_SUFFIX.search(text)
    if match is None or make_unit_key(match[1]) != make_unit_key(unit):
        return text
    return text[: match.start(1)] + unit
