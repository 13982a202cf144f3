"""Schemes that split a sample into a training set and a test set, each as a weight per row."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import InputError, OptionError
from cutline.core.sample import FREQUENCY_WEIGHTS, Sample
from cutline.core.statistics.moments import build_class_masks
from cutline.core.validation import check_choice, check_integer, check_range
from cutline.studies.execution.seeding import make_rng
from cutline.studies.samples import reweight_sample
from cutline.studies.validation.sampling_units import SamplingUnits, make_sampling_units

KFOLD = "kfold"
LEAVE_ONE_OUT = "loo"
HOLDOUT = "holdout"
BOOTSTRAP = "bootstrap"
SHINMURA = "shinmura"  # the bootstrap, with further statistics
BOOTSTRAP_SCHEMES = (BOOTSTRAP, SHINMURA)

DEFAULT_REPEATS = {KFOLD: 5, LEAVE_ONE_OUT: 1, HOLDOUT: 1, BOOTSTRAP: 200, SHINMURA: 100}
DEFAULT_FOLDS = 10
DEFAULT_TEST_SIZE = 0.3
SPLIT_FRACTION_RANGE = (0.01, 0.99)


@dataclass(frozen=True, slots=True, eq=False)
class Splits:
    scheme: str
    units: SamplingUnits
    folds: int  # in each repeat
    repeats: int
    test_size: float
    seed: int
    is_grouped: bool

    def __len__(self) -> int:
        return self.folds * self.repeats

    def __getitem__(self, index: int) -> tuple[Floats, Floats]:
        """Return the training weights and the test weights of one replicate."""
        units = self.units
        repeat, fold = divmod(index, self.folds)
        if self.scheme in BOOTSTRAP_SCHEMES:
            return units.draw_bootstrap(make_rng(self.seed, repeat))
        if self.scheme == LEAVE_ONE_OUT and units.has_divided_rows:
            # A row's observations are identical, so one fit serves for all of them.
            row_indicator = np.zeros(len(units.weight))
            row_indicator[fold] = 1
            return units.weight - row_indicator, units.weight * row_indicator
        test_weight = units.compute_row_weights(self._choose_test_units(repeat, fold))
        return units.weight - test_weight, test_weight

    def make_training_sample(self, sample: Sample, train_weight: Floats) -> Sample:
        if self.scheme in BOOTSTRAP_SCHEMES:
            if sample.groups is None:  # an inner split must keep a row's copies together
                sample = replace(sample, groups=np.arange(len(train_weight)))
            if (sample.weight == 1).all():  # the new weights are counts of draws
                sample = replace(sample, weight_type=FREQUENCY_WEIGHTS)
        return reweight_sample(sample, train_weight)

    def compute_pooled_weights(self) -> Floats:
        """Return the sum of all training weights, which is Shinmura's validation sample."""
        return sum((self[index][0] for index in range(1, len(self))), self[0][0])

    def format_description(self) -> str:
        if self.scheme in BOOTSTRAP_SCHEMES:
            resampled_units = " of the groups" if self.is_grouped else ""
            return f"{self.repeats:,} bootstrap resamples{resampled_units}"
        if self.scheme == LEAVE_ONE_OUT:
            name = "leave-one-group-out" if self.is_grouped else "leave-one-out"
            return f"{name} cross-validation"
        assignment = "grouped" if self.is_grouped else "stratified"
        repetition = f", repeated {self.repeats:,} times" if self.repeats > 1 else ""
        if self.scheme == KFOLD:
            return f"{assignment} {self.folds}-fold cross-validation{repetition}"
        return f"a {assignment} hold-out of {100 * self.test_size:g} %{repetition}"

    def _choose_test_units(self, repeat: int, fold: int) -> Ints:
        if self.scheme == LEAVE_ONE_OUT:
            return np.array([fold])
        strata = _shuffle_strata(self, repeat)
        if self.scheme == KFOLD:
            return np.concatenate(strata)[fold :: self.folds]
        return np.concatenate([self._take_holdout(stratum) for stratum in strata])

    def _take_holdout(self, stratum: Ints) -> Ints:
        test_count = max(round(self.test_size * len(stratum)), 1)
        return stratum[: min(test_count, len(stratum) - 1)]


def make_splits(
    sample: Sample,
    scheme: str,
    seed: int,
    *,
    folds: int | None = None,
    repeats: int | None = None,
    test_size: float | None = None,
    default_folds: int = DEFAULT_FOLDS,
) -> Splits:
    """Validate the options of `scheme`. `sample` must have no row of weight 0."""
    check_choice("scheme", scheme, DEFAULT_REPEATS)
    _check_scheme_options(scheme, folds, repeats, test_size)
    units = make_sampling_units(sample)
    _check_units_per_class(sample, units)
    if scheme == HOLDOUT and max(map(len, units.strata)) < 2:
        raise InputError("A hold-out needs at least three groups.")

    if scheme == KFOLD:
        folds = min(default_folds, len(units)) if folds is None else folds
        fold_count = check_integer("folds", folds, 2, len(units))
    elif scheme == LEAVE_ONE_OUT:
        fold_count = len(sample.X) if units.has_divided_rows else len(units)
    else:
        fold_count = 1
    repeats = check_integer("repeats", DEFAULT_REPEATS[scheme] if repeats is None else repeats)
    check_integer("The number of splits", fold_count * repeats)
    test_size = DEFAULT_TEST_SIZE if test_size is None else test_size
    test_size = check_range("test_size", test_size, *SPLIT_FRACTION_RANGE)
    return Splits(scheme, units, fold_count, repeats, test_size, seed, sample.groups is not None)


def _check_scheme_options(
    scheme: str, folds: int | None, repeats: int | None, test_size: float | None
) -> None:
    for name, value, is_applicable in (
        ("folds", folds, scheme == KFOLD),
        ("test_size", test_size, scheme == HOLDOUT),
        ("repeats", repeats, scheme != LEAVE_ONE_OUT),
    ):
        if value is not None and not is_applicable:
            raise OptionError(f"{name} does not apply to the scheme {scheme}.", name)


def _check_units_per_class(sample: Sample, units: SamplingUnits) -> None:
    class_masks = build_class_masks(sample.class_indices)
    for label, is_member, stratum in zip(sample.classes, class_masks, units.strata, strict=True):
        if sample.groups is None:
            unit_name = "observation"
            unit_count = len(stratum)
        else:
            unit_name = "group"
            unit_count = len(np.unique(sample.groups[is_member]))
        if unit_count < 2:
            raise InputError(
                f"Class {label!r} has only one {unit_name}, so no rule can be both trained and "
                "tested on that class."
            )


@lru_cache(maxsize=1)  # the folds of a repeat share one shuffle
def _shuffle_strata(splits: Splits, repeat: int) -> list[Ints]:
    rng = make_rng(splits.seed, repeat)
    return [rng.permutation(stratum) for stratum in splits.units.strata]
