"""Validators of scalar arguments. Each returns the value, or raises `OptionError` naming it."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from cutline.core.errors import OptionError

MAX_COUNT = 10_000_000
MAX_SEED = 2**32 - 1  # the limit of scikit-learn's random_state


def check_integer(name: str, value: Any, minimum: int = 1, maximum: int = MAX_COUNT) -> int:
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not is_integer or not minimum <= int(value) <= maximum:
        raise OptionError(
            f"{name} is {value!r}; it must be a whole number from {minimum} to {maximum:,}.", name
        )
    return int(value)


def check_range(name: str, value: Any, minimum: float, maximum: float) -> float:
    if not isinstance(value, Real) or not minimum <= float(value) <= maximum:
        raise OptionError(
            f"{name} is {value!r}; it must be a number from {minimum:g} to {maximum:g}.", name
        )
    return float(value)


def check_positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) > 0:
        raise OptionError(f"{name} is {value!r}; it must be a positive number.", name)
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} is {value!r}; choose from {', '.join(choices)}.", name)
    return value


def check_boolean(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} is {value!r}; it must be True or False.", name)
    return bool(value)


def check_seed(seed: Any) -> int:
    return check_integer("seed", seed, 0, MAX_SEED)
