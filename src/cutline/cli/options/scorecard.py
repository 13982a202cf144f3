"""The options of the method `scorecard`."""

from typing import Any

import click


def parse_thresholds(text: str) -> int | dict[str, list[float]]:
    """Parse a count such as `9`, or lists such as `age=50,65,bmi=30`."""
    if text.strip().isdecimal():
        return int(text)
    thresholds: dict[str, list[float]] = {}
    current_name = ""
    for part in text.split(","):
        name, equals, number = part.rpartition("=")
        if equals:
            current_name = name.strip()
        try:
            thresholds.setdefault(current_name, []).append(float(number if current_name else ""))
        except ValueError:
            message = f"{text!r} is not a number of quantiles, or lists such as age=50,65,bmi=30."
            raise ValueError(message) from None
    return thresholds


# The flag and Click settings of each keyword.
SCORECARD_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "max_points": (
        "--max-points",
        {
            "type": click.IntRange(min=1),
            "metavar": "N",
            "help": "A scorecard's most points for one condition; 1 gives a checklist.",
        },
    ),
    "thresholds": (
        "--thresholds",
        {
            "type": parse_thresholds,
            "metavar": "N|A=1,2",
            "help": "A scorecard's candidates: N quantiles, or lists such as age=50,65,bmi=30.",
        },
    ),
    "select_size": (
        "--select-size",
        {
            "is_flag": True,
            "default": None,
            "help": "Choose a scorecard's number of conditions by cross-validation.",
        },
    ),
}
