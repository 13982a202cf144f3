"""The options for the objective and the constraints."""

from typing import Any

import click

from cutline.core.formulation import OBJECTIVES

_SIGN_VALUES = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1, "0": 0}


def parse_signs(text: str) -> dict[str, int]:
    """Parse `age=+,hdl=-`. A name may contain commas and equals signs."""
    signs: dict[str, int] = {}
    entry = ""
    for part in text.split(","):
        entry += part
        name, _, symbol = (field.strip() for field in entry.rpartition("="))
        if not name or symbol not in _SIGN_VALUES:
            entry += ","
            continue
        if signs.setdefault(name, _SIGN_VALUES[symbol]) != _SIGN_VALUES[symbol]:
            raise ValueError(f"{name!r} is given two different signs.")
        entry = ""
    if entry:
        raise ValueError(f"{entry[:-1]!r} is not NAME=+ or NAME=-, as in age=+,hdl=-.")
    return signs


# The flag and Click settings of each keyword. `make_formulation` validates the values.
FORMULATION_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "objective": (
        "--objective",
        {
            "type": click.Choice(OBJECTIVES, case_sensitive=False),
            "help": "Minimize errors (the default), or maximize sensitivity + specificity - 1.",
        },
    ),
    "min_sensitivity": (
        "--min-sensitivity",
        {
            "type": float,
            "metavar": "FRACTION",
            "help": "Minimize false positives subject to this sensitivity, such as 0.9.",
        },
    ),
    "min_specificity": (
        "--min-specificity",
        {
            "type": float,
            "metavar": "FRACTION",
            "help": "Minimize false negatives subject to this specificity.",
        },
    ),
    "signs": (
        "--signs",
        {
            "type": parse_signs,
            "metavar": "A=+,B=-",
            "help": "Constrain the signs of coefficients; + points to the second class.",
        },
    ),
    "max_features": (
        "--max-features",
        {"type": click.IntRange(min=1), "metavar": "K", "help": "Use at most K predictors."},
    ),
}
