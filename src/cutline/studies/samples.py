"""The sample of a study: built from a user's arguments, and reweighted by each replicate."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.sample import WEIGHT_TYPES, Sample, encode_groups, make_sample
from cutline.core.validation import check_choice

MAX_EXPANDED_ROWS = 10_000_000  # bounds the memory for one entry per unit of weight


def make_study_sample(
    X: ArrayLike | Sample,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    weight_type: str | None,
    costs: Mapping[Any, float] | None = None,
    groups: ArrayLike | None = None,
) -> Sample:
    """Validate a study's data, and drop the rows of weight 0.

    `weight_type` and `groups`, unless None, override those of a `Sample` passed as `X`.
    """
    if isinstance(X, Sample):
        if not (y is None and sample_weight is None and costs is None):
            raise InputError("X is a Sample, so y, sample_weight and costs must be None.")
        sample = X
    elif y is None:
        raise InputError("y is missing: pass a label for each row of X.")
    else:
        sample = make_sample(X, y, sample_weight, costs=costs)
    if weight_type is not None:
        sample = replace(sample, weight_type=check_choice("weight_type", weight_type, WEIGHT_TYPES))
    if groups is not None:
        sample = replace(sample, groups=encode_groups(groups, len(sample.X)))
    return reweight_sample(sample, sample.weight)


def reweight_sample(sample: Sample, weight: Floats) -> Sample:
    """Return the rows of `sample` whose entry in `weight` is nonzero, with those weights."""
    return replace(sample, weight=weight).take_rows(weight.nonzero()[0])


def has_integer_weights(weight: Floats) -> bool:
    """Whether the rows can be expanded into at most `MAX_EXPANDED_ROWS` rows of weight 1."""
    return bool(not (weight % 1).any() and weight.sum() <= MAX_EXPANDED_ROWS)


def compute_effective_size(weight: Floats, observation_counts: Floats | float = 1.0) -> float:
    """Return Kish's effective sample size.

    Each row's `weight` is divided equally among its `observation_counts` observations.
    """
    fractions = weight / weight.sum()
    return float(1 / (fractions**2 / observation_counts).sum())
