"""The units that a split, a resample or a permutation never divides."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import ClassIndices, Floats, Ints
from cutline.core.sample import FREQUENCY_WEIGHTS, Sample
from cutline.studies.samples import has_integer_weights

# Above this mean frequency, one draw for each row is faster than one for each observation.
HYPERGEOMETRIC_THRESHOLD = 10


@dataclass(frozen=True, slots=True, eq=False)
class SamplingUnits:
    """Groups, rows, or the single observations of rows with frequency weights.

    Exactly one of `unit_of_row` and `row_of_unit` is set.
    """

    weight: Floats  # of each row
    strata: tuple[Ints, ...]  # the units of each class; a group belongs to its majority class
    unit_of_row: Ints | None = None  # if the units are groups or rows
    row_of_unit: Ints | None = None  # if rows are divided into observations

    def __len__(self) -> int:
        return sum(map(len, self.strata))

    @property
    def has_divided_rows(self) -> bool:
        return self.row_of_unit is not None

    def compute_row_weights(self, units: Ints) -> Floats:
        """Return each row's weight in a list of `units`, which may contain duplicates."""
        if self.row_of_unit is not None:
            return np.bincount(self.row_of_unit[units], minlength=len(self.weight)).astype(float)
        return np.bincount(units, minlength=len(self))[self.unit_of_row] * self.weight

    def sample_without_replacement(self, rng: np.random.Generator, unit_count: int) -> Floats:
        """Return each row's weight in `unit_count` random units."""
        if len(self) > HYPERGEOMETRIC_THRESHOLD * len(self.weight):
            frequencies = self.weight.astype(int)
            return rng.multivariate_hypergeometric(frequencies, unit_count).astype(float)
        return self.compute_row_weights(rng.permutation(len(self))[:unit_count])

    def draw_bootstrap(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return each row's weight in a stratified resample, and in its out-of-bag units."""
        in_bag = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in self.strata])
        out_of_bag = np.flatnonzero(np.bincount(in_bag, minlength=len(self)) == 0)
        return self.compute_row_weights(in_bag), self.compute_row_weights(out_of_bag)


def make_sampling_units(sample: Sample) -> SamplingUnits:
    """Return the units of `sample`, which must have no row of weight 0."""
    weight = sample.weight
    rows = np.arange(len(weight))
    class_count = len(sample.classes)
    if sample.groups is not None:
        group_of_row = np.unique(sample.groups, return_inverse=True)[1]
        group_sizes = np.zeros((group_of_row.max() + 1, class_count))
        np.add.at(group_sizes, (group_of_row, sample.class_indices), weight)
        strata = _find_strata(group_sizes.argmax(axis=1), class_count)
        return SamplingUnits(weight, strata, unit_of_row=group_of_row)
    if sample.weight_type == FREQUENCY_WEIGHTS and weight.max() > 1 and has_integer_weights(weight):
        row_of_unit = np.repeat(rows, weight.astype(np.int64))
        strata = _find_strata(sample.class_indices[row_of_unit], class_count)
        return SamplingUnits(weight, strata, row_of_unit=row_of_unit)
    return SamplingUnits(weight, _find_strata(sample.class_indices, class_count), unit_of_row=rows)


def _find_strata(class_indices: ClassIndices, class_count: int) -> tuple[Ints, ...]:
    return tuple(np.flatnonzero(class_indices == index) for index in range(class_count))
