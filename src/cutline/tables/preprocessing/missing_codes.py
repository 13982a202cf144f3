"""Which values of a column are missing: by default, by the file's metadata, and by option."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cutline.core.columns.column import Column, Value, Variable
from cutline.core.columns.messages import make_note
from cutline.core.columns.normalization import format_cell, make_level_key
from cutline.core.formatting import format_list, quote_value
from cutline.core.notes import Note

_NONRESPONSE_PHRASE = (
    r"refus(ed|al|es)( to answer)?|declined?( to (answer|state))?|prefer not to (say|answer)"
    r"|(don'?t|do not|doesn'?t|does not) know|dk|not sure|no (answer|response|data)|missing( data)?"
    r"|not (applicable|asked|answered|stated|ascertained|recorded|reported|available)"
    r"|inapplicable|n/?a|nap|iap|skipped|can'?t (choose|say)"
    r"|weiß nicht|keine angabe|verweigert|ne sait pas|refus|no sabe|no contesta|無回答|わからない"
)
# One or more phrases, after an optional code: "-8. Don't know", "DK/Refused".
_NONRESPONSE_LABEL = re.compile(
    rf"[-\d\W]*({_NONRESPONSE_PHRASE})((\W+| or )({_NONRESPONSE_PHRASE}))*\W*", re.IGNORECASE
)
# On a scale these are missing too. Among categories they are a level like any other.
_UNKNOWN_LABEL = re.compile(
    r"(?i)[-\d\W]*(un(known|determined|measured)|lost to follow.?up|not (known|measured|done"
    r"|tested|assessed|examined|performed|collected|determined|obtained|evaluable))\W*"
)
_CONVENTIONAL_CODE = re.compile(r"-?(7{2,}|8{2,}|9+[6-9])|-[7-9]")


def is_nonresponse_label(label: str) -> bool:
    return _NONRESPONSE_LABEL.fullmatch(label.replace("\u2019", "'")) is not None


def is_declared_missing(value: Any, variable: Variable) -> bool:
    if format_cell(value) in variable.missing_codes:
        return True
    return isinstance(value, int | float) and any(
        lower <= value <= upper for lower, upper in variable.missing_ranges
    )


def find_nonresponse_codes(variable: Variable, sample: Sequence[Any]) -> list[Value]:
    """Return the codes whose value label means that there is no answer."""
    labels = variable.value_labels
    codes = [code for code, label in labels.items() if is_nonresponse_label(label)]
    is_scale = any(
        isinstance(cell, int | float) and cell == cell and cell not in labels
        for cell in set(sample)
        if not is_declared_missing(cell, variable)
    )
    if is_scale:
        return [code for code in labels if code in codes or _is_off_scale(code, labels)]
    # With one other label, as in Accepted and Refused, the refusal is an outcome.
    return [] if len(labels) == 2 and len(codes) == 1 else codes


def _is_off_scale(code: Value, labels: Mapping[Value, str]) -> bool:
    """Return whether a labelled code among unlabelled numbers is not a measurement."""
    label = labels[code]
    if _UNKNOWN_LABEL.fullmatch(label):
        return True
    if isinstance(code, str) or not _CONVENTIONAL_CODE.fullmatch(format_cell(code)):
        return False
    is_top_code = any(map(str.isdigit, label))  # "99 or older"
    is_bipolar_anchor = -code in labels
    return not (is_top_code or is_bipolar_anchor)


def list_labelled_spellings(
    codes: Collection[Value], variable: Variable, not_missing: Collection[str]
) -> set[str]:
    """Return `codes` and their labels as text, except the pairs that `not_missing` names."""
    kept_keys = set(map(make_level_key, not_missing))
    spellings = set()
    for code in codes:
        pair = {format_cell(code), variable.value_labels.get(code, format_cell(code))}
        if kept_keys.isdisjoint(map(make_level_key, pair)):
            spellings |= pair
    return spellings


def build_nonresponse_notes(columns: Sequence[Column]) -> list[Note]:
    notes = []
    for column in columns:
        variable = column.variable
        if not variable.value_labels:
            continue
        labels = [
            label
            for code, label in variable.value_labels.items()
            if label in column.format.missing_codes and not is_declared_missing(code, variable)
        ]
        if labels and column.is_missing.any():
            text = (
                f"In {quote_value(column.name)}, the codes labelled {format_list(labels)} are "
                "missing values. To use one as a value, name its label in `not_missing`."
            )
            notes.append(make_note("nonresponse_codes", text))
    return notes
