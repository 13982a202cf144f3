"""A scorecard certificate's file: a signature, a claim in JSON, and a checksum."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from cutline.certificates.checker.file import (
    MAX_CLAIM_BYTES,
    SIGNATURE,
    make_format_error,
    open_certificate,
    verify_checksum,
)
from cutline.core.encoding_json import is_finite_number
from cutline.core.errors import InputError
from cutline.core.scorecard import Condition, ScorecardRule
from cutline.core.scorecard_json import read_condition, read_scorecard, write_scorecard
from cutline.runtime.files import PathName

KIND = SIGNATURE + b"scorecard "
FIRST_LINE = KIND + b"1\n"
OBJECTIVES = ("errors", "youden", "min_sensitivity", "min_specificity")
MAX_CONDITIONS = 12
MAX_POINTS = 100
MAX_MULTIPLIER_EXPONENT = 16


class ScorecardClaim(NamedTuple):
    """The JSON object on line 2. The field names are its keys."""

    rows: int
    features: list[str]
    classes: list[str]
    table: str  # the fingerprint of the rows
    options: dict[str, Any]  # keywords of `read_dataset`
    objective: str  # one of OBJECTIVES
    floor: float  # the minimum sensitivity or specificity, if that is the objective
    candidates: list[Condition]
    max_conditions: int
    max_points: int
    signs: list[int]  # of each feature
    forced: list[list[int]]  # groups of features, of each of which a card tests at least one
    rule: ScorecardRule
    objective_value: float
    lower_bound: float
    # The Lagrange multiplier of a floor is 2 to this power. It affects only the checker's speed.
    multiplier_exponent: int


def is_scorecard_certificate(path: PathName) -> bool:
    with open_certificate(path) as file:
        return file.read(len(KIND)) == KIND


def format_claim(claim: ScorecardClaim) -> bytes:
    """Return the file's content before the checksum."""
    content = claim._asdict()
    content["candidates"] = list(map(asdict, claim.candidates))
    content["rule"] = write_scorecard(claim.rule)
    line = json.dumps(content).encode() + b"\n"
    if len(line) > MAX_CLAIM_BYTES:
        raise InputError("The scorecard has too many candidate conditions for a certificate.")
    return FIRST_LINE + line


def read_scorecard_claim(path: PathName) -> ScorecardClaim:
    with open_certificate(path) as file:
        if file.read(len(FIRST_LINE)) != FIRST_LINE:
            raise InputError(f"{path} is damaged, or in a later scorecard format than version 1.")
        line = file.readline(MAX_CLAIM_BYTES)
        verify_checksum(file)
    try:
        claim = ScorecardClaim(**json.loads(line))
        feature_count = len(claim.features)
        claim = claim._replace(
            candidates=[read_condition(entry, feature_count) for entry in claim.candidates],
            rule=read_scorecard(claim.rule, feature_count),  # type: ignore[arg-type]
        )
        invalid_keys = [key for key, is_valid in _validate_keys(claim).items() if not is_valid]
    except ValueError, TypeError, AttributeError, RecursionError:
        raise make_format_error("its claim is truncated, too long or malformed") from None
    if invalid_keys:
        raise make_format_error(f"{invalid_keys[0]!r} in its claim is invalid")
    return claim


def _validate_keys(claim: ScorecardClaim) -> dict[str, bool]:
    last_feature = len(claim.features) - 1
    forced_features = [feature for group in claim.forced for feature in group]
    return {
        "options": type(claim.options) is dict,
        "objective": claim.objective in OBJECTIVES,
        "floor": is_finite_number(claim.floor) and 0 <= claim.floor <= 1,
        "max_conditions": _is_integer_between(claim.max_conditions, 0, MAX_CONDITIONS),
        "max_points": _is_integer_between(claim.max_points, 1, MAX_POINTS),
        "signs": np.shape(claim.signs) == (len(claim.features),)
        and all(_is_integer_between(sign, -1, 1) for sign in claim.signs),
        "forced": all(_is_integer_between(feature, 0, last_feature) for feature in forced_features),
        "objective_value": is_finite_number(claim.objective_value),
        "lower_bound": is_finite_number(claim.lower_bound),
        "multiplier_exponent": _is_integer_between(
            claim.multiplier_exponent, -MAX_MULTIPLIER_EXPONENT, MAX_MULTIPLIER_EXPONENT
        ),
    }


def _is_integer_between(value: Any, minimum: int, maximum: int) -> bool:
    return type(value) is int and minimum <= value <= maximum
