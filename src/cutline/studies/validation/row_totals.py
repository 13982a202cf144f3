"""The test results of a validation by row, from which groups and weights get their variance."""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.sample import Sample
from cutline.metrics.design import Resampling, SamplingDesign
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.validation.out_of_fold import OutOfFoldPredictions

NOT_TESTED = -1


class RowTotals:
    """Its memory is linear in the rows, however many splits there are."""

    def __init__(self, sample: Sample, design: SamplingDesign, method_count: int) -> None:
        shape = (method_count, len(sample.X))
        self._sample = sample
        self._design = design
        self._test_weight = np.zeros(len(sample.X))
        self._error_weight = np.zeros(shape)
        self._first_splits = np.full(len(sample.X), NOT_TESTED)
        self._first_values = {"row_errors": np.zeros(shape, bool)}
        if sample.is_binary:
            self._first_values |= {"row_scores": np.zeros(shape), "row_log_odds": np.zeros(shape)}

    def add_replicate(self, split: int, replicate: ReplicateResult) -> None:
        rows = replicate["test_rows"]
        self._test_weight[rows] += replicate["row_weights"]
        self._error_weight[:, rows] += replicate["row_weights"] * replicate["row_errors"]
        is_first = self._first_splits[rows] == NOT_TESTED
        if is_first.any():
            self._first_splits[rows[is_first]] = split
            for name, values in self._first_values.items():
                values[:, rows[is_first]] = replicate[name][:, is_first]

    def compute_test_design(self) -> SamplingDesign:
        """Return the design of the distinct test observations: a second test adds none."""
        return self._design.take_fractions(np.minimum(self._test_weight / self._design.weight, 1))

    def compute_error_fractions(self, method_index: int) -> Floats:
        """Return the fraction of each row's tests that were errors, or 0 if it had none."""
        test_weight = np.where(self._test_weight > 0, self._test_weight, 1)
        return self._error_weight[method_index] / test_weight

    def build_predictions(
        self, method_index: int, input_rows: Ints, resampling: Resampling | None
    ) -> OutOfFoldPredictions:
        """`input_rows` holds the index in the user's data of each row of the sample."""
        rows = np.flatnonzero(self._first_splits != NOT_TESTED)
        values = {name: array[method_index, rows] for name, array in self._first_values.items()}
        return OutOfFoldPredictions(
            rows=input_rows[rows],
            splits=self._first_splits[rows],
            class_indices=self._sample.class_indices[rows],
            is_misclassified=values["row_errors"],
            scores=values.get("row_scores"),
            log_odds=values.get("row_log_odds"),
            design=self._design.take_rows(rows),
            resampling=resampling,
        )
