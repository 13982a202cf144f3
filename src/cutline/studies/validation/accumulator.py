"""Aggregation of a validation's replicates into estimates and confidence intervals."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import OptionError
from cutline.core.sample import Sample
from cutline.metrics.design import Resampling, SamplingDesign, make_design
from cutline.metrics.diagnostic import Difference, build_difference, compute_metrics
from cutline.metrics.intervals import Estimate, Interval, compute_paired_margin
from cutline.metrics.rates import CellTotals, build_error_ratio, convert_to_counts, sum_cells
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import FitStatusCounts, check_any_fit_succeeded, count_fit_states
from cutline.studies.validation.pooled_auc import AucAccumulator, estimate_pooled_auc
from cutline.studies.validation.replicates import ValidationTask
from cutline.studies.validation.result import MethodValidation, ResamplingStatistics, Validation
from cutline.studies.validation.row_totals import RowTotals
from cutline.studies.validation.splits import LEAVE_ONE_OUT

PERCENTILES = (2.5, 50, 97.5)

# Arrays of `ValidationTask` that are kept for each replicate, and those that are only summed.
STACKED_ARRAYS = (
    "test_weights",
    "error_weights",
    "training_errors",
    "pooled_errors",
    "coefficients",
)
SUMMED_ARRAYS = ("joint_error_costs", "confusion_matrices", "selections")


class ValidationAccumulator:
    def __init__(self, task: ValidationTask, input_rows: Ints, prevalence: float | None) -> None:
        """`input_rows` holds the index in the user's data of each row of the task's sample."""
        self.sample = task.sample
        self.splits = task.splits
        self.statuses = [FitStatusCounts(learner.name) for learner in task.learners]
        self.replicate_count = 0
        self._input_rows = input_rows
        self._prevalence = prevalence
        sample = task.sample
        self._design = make_design(sample.weight, sample.weight_type, sample.groups)
        self._rows = RowTotals(sample, self._design, len(task.learners))
        self._aucs = None
        if sample.is_binary:
            self._aucs = AucAccumulator(sample.positive, len(task.learners), task.splits.folds)
        self._stacks: dict[str, Floats] = {}
        self._sums: dict[str, Floats] = {}

    def add_replicate(self, replicate: ReplicateResult) -> None:
        for name, array in replicate.items():
            if name in SUMMED_ARRAYS:
                self._sums[name] = self._sums.get(name, 0) + array
            elif name in STACKED_ARRAYS:
                if name not in self._stacks:
                    self._stacks[name] = np.empty((len(self.splits), *array.shape))
                self._stacks[name][self.replicate_count] = array
        self._rows.add_replicate(self.replicate_count, replicate)
        if self._aucs:
            self._aucs.add_replicate(replicate)
        count_fit_states(self.statuses, replicate)
        self.replicate_count += 1

    def build_result(self) -> Validation:
        check_any_fit_succeeded(self.statuses)
        sample = self.sample
        test_costs = self._compute_test_costs(sample.costs)
        if not test_costs.any():
            raise OptionError(
                "No resample has out-of-bag observations; raise `repeats`.", "repeats"
            )
        names = [status.method for status in self.statuses]
        pairs = list(combinations(range(len(names)), 2))
        design = self._rows.compute_test_design()
        resampling = self._build_resampling()
        aucs = self._aucs.compute_aucs(self._design) if self._aucs else []
        auc_differences = [
            aucs[first].compare_auc(aucs[second], (names[first], names[second]), resampling)
            for first, second in (pairs if aucs else [])
        ]
        with np.errstate(invalid="ignore"):  # an out-of-bag set may be empty, or lack a class
            return Validation(
                scheme=self.splits.scheme,
                description=self.splits.format_description(),
                classes=sample.classes,
                costs=sample.costs,
                features=sample.features,
                rows_used=len(sample.X),
                weight_type=None if (sample.weight == 1).all() else sample.weight_type,
                effective_size=self._design.compute_effective_size(),
                replicates=self.replicate_count,
                planned=len(self.splits),
                seed=self.splits.seed,
                prevalence=self._prevalence,
                methods=[
                    self._summarize_method(
                        index,
                        self._sum_cells(index, design, resampling),
                        estimate_pooled_auc(aucs, index, resampling),
                    )
                    for index in range(len(names))
                ],
                differences=[self._compare_methods(*pair, design, resampling) for pair in pairs],
                auc_differences=auc_differences,
                test_errors=self._compute_error_costs(sample.costs) / test_costs[:, None],
                training_errors=self._get_stack("training_errors"),
            )

    def _build_resampling(self) -> Resampling | None:
        units = self.splits.units
        if self.splits.scheme == LEAVE_ONE_OUT and units.has_divided_rows:
            return None  # a replicate represents many observations, so only Wilson's width applies
        test_weight = self._get_stack("test_weights").sum(axis=1).mean()
        return Resampling(test_weight / (self.sample.weight.sum() - test_weight), len(units))

    def _sum_cells(
        self, index: int, design: SamplingDesign, resampling: Resampling | None
    ) -> CellTotals:
        sample = self.sample
        errors = self._rows.compute_error_fractions(index)
        error_weights = self._get_stack("error_weights")[:, index]
        correct_weights = np.maximum(self._get_stack("test_weights") - error_weights, 0)
        by_split = np.stack([correct_weights, error_weights], -1).reshape(self.replicate_count, -1)
        cells = sum_cells(errors, sample.class_indices, len(sample.classes), design)
        return replace(cells, by_split=by_split, resampling=resampling)

    def _summarize_method(self, index: int, cells: CellTotals, auc: Estimate) -> MethodValidation:
        metrics = compute_metrics(cells, auc, self._prevalence)
        error = metrics["error_rate"]
        if not self.sample.has_unit_costs:
            error = cells.estimate_rate(build_error_ratio(self.sample.costs))
        repeat_count = max(self.replicate_count / self.splits.folds, 1)
        class_error_weights = self._get_stack("error_weights")[:, index].sum(axis=0)
        class_test_weights = self._get_stack("test_weights").sum(axis=0)
        return MethodValidation(
            method=self.statuses[index].method,
            error=error.estimate,
            interval=error.interval,
            error_rate=metrics["error_rate"].estimate,
            error_rate_interval=metrics["error_rate"].interval,
            metrics=metrics,
            confusion_matrix=convert_to_counts(
                self._sums["confusion_matrices"][index] / repeat_count
            ),
            out_of_fold=self._rows.build_predictions(index, self._input_rows, cells.resampling),
            class_errors=(class_error_weights / class_test_weights).tolist(),
            training_error=float(self._get_stack("training_errors")[:, index].mean()),
            fit_status=self.statuses[index],
            selected=self._compute_selection_frequencies(index),
            resampled=self._compute_resampling_statistics(index),
        )

    def _compare_methods(
        self, first: int, second: int, design: SamplingDesign, resampling: Resampling | None
    ) -> Difference:
        """Return the widest of the paired, the cluster-robust and the splits' intervals."""
        costs = self.sample.costs
        test_costs = self._compute_test_costs(costs)
        total_cost = test_costs.sum()
        error_costs = self._compute_error_costs(costs)
        cost_differences = error_costs[:, first] - error_costs[:, second]
        difference = float(cost_differences.sum() / total_cost)
        joint = self._sums["joint_error_costs"]
        disagreement_cost = joint[first, first] + joint[second, second] - 2 * joint[first, second]
        design = design.scale_weights(np.take(costs, self.sample.class_indices))
        first_errors, second_errors = map(self._rows.compute_error_fractions, (first, second))
        row_differences = first_errors - second_errors
        row_differences -= np.average(row_differences, weights=design.weight)
        margins = [
            compute_paired_margin(
                difference, float(disagreement_cost / total_cost), design.compute_effective_size()
            ),
            design.compute_margin(row_differences / design.weight.sum()),
        ]
        if resampling:
            residuals = (cost_differences - difference * test_costs) / total_cost
            margins.append(resampling.compute_margin(residuals))
        names = self.statuses[first].method, self.statuses[second].method
        return build_difference(names, difference, max(margins))

    def _compute_selection_frequencies(self, index: int) -> dict[str, float] | None:
        if "selections" not in self._sums:
            return None
        frequencies = self._sums["selections"][index] / self.replicate_count
        return dict(zip(self.sample.features, frequencies.tolist(), strict=True))

    def _compute_resampling_statistics(self, index: int) -> ResamplingStatistics | None:
        if "pooled_errors" not in self._stacks:
            return None
        training_errors = self._get_stack("training_errors")[:, index]
        pooled_errors = self._get_stack("pooled_errors")[:, index]
        rules = _normalize_rules(self._get_stack("coefficients")[:, index], self.sample)
        percentiles = []
        if len(rules):
            percentiles = np.percentile(rules, PERCENTILES, axis=0).T.tolist()
        return ResamplingStatistics(
            m1=float(training_errors.mean()),
            m1_range=_compute_percentile_interval(training_errors),
            m2=float(pooled_errors.mean()),
            m2_range=_compute_percentile_interval(pooled_errors),
            rules=len(rules),
            coefficients=percentiles,
        )

    def _compute_test_costs(self, costs: tuple[float, ...]) -> Floats:
        """Return the total cost of each replicate's test set."""
        return self._get_stack("test_weights") @ np.array(costs)

    def _compute_error_costs(self, costs: tuple[float, ...]) -> Floats:
        """Return the cost of the test errors, by replicate and method."""
        return self._get_stack("error_weights") @ np.array(costs)

    def _get_stack(self, name: str) -> Floats:
        return self._stacks[name][: self.replicate_count]


def _compute_percentile_interval(values: Floats) -> Interval:
    lower, _, upper = np.percentile(values, PERCENTILES).tolist()
    return lower, upper


def _normalize_rules(rules: Floats, sample: Sample) -> Floats:
    """Scale each rule to standardized coefficients of norm 1, and drop constant and NaN rules."""
    centered = sample.X - np.average(sample.X, axis=0, weights=sample.weight)
    std = np.sqrt(np.average(centered**2, axis=0, weights=sample.weight))
    norms = np.linalg.norm(rules[:, :-1] * std, axis=1)
    return rules[norms > 0] / norms[norms > 0, None]
