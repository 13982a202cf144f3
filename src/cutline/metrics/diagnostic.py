"""The set of metrics that `evaluate` and `validate` report, and the tests between two rules."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from cutline.core.arrays import Bools
from cutline.core.errors import OptionError
from cutline.core.sample import check_two_classes
from cutline.metrics import rates
from cutline.metrics.design import SamplingDesign
from cutline.metrics.intervals import (
    Estimate,
    EstimatePair,
    Interval,
    compute_difference_interval,
    compute_p_value,
    compute_paired_margin,
)
from cutline.metrics.rates import CellTotals

type Metrics = dict[str, Estimate]


@dataclass(frozen=True, slots=True)
class Difference:
    """A metric of `first` minus that of `second`, with its 95% confidence interval."""

    first: str
    second: str
    difference: float
    interval: Interval
    p_value: float  # two-sided, and not adjusted for multiple comparisons

    @property
    def is_significant(self) -> bool:
        return not self.interval[0] <= 0 <= self.interval[1]


def check_prevalence(prevalence: Any, classes: tuple[Any, ...]) -> float | None:
    if prevalence is None:
        return None
    check_two_classes(classes, "A prevalence")
    if not isinstance(prevalence, Real) or not 0 < float(prevalence) < 1:
        raise OptionError(
            f"prevalence is {prevalence!r}; it must be a fraction between 0 and 1, such as 0.05.",
            "prevalence",
        )
    return float(prevalence)


def compute_metrics(cells: CellTotals, auc: Estimate, prevalence: float | None) -> Metrics:
    """Return the metrics by their JSON keys. More than two classes have only the error rate."""
    class_count = len(cells.weight) // 2
    metrics = {"error_rate": cells.estimate_rate(rates.build_error_ratio([1.0] * class_count))}
    if class_count > 2:
        return metrics
    positive_rates = cells.estimate_pair(rates.SENSITIVITY, rates.FALSE_POSITIVE_RATE)
    sensitivity, false_positive_rate, correlation = positive_rates
    specificity = false_positive_rate.compute_complement()
    metrics |= {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": cells.estimate_rate(rates.PPV),
        "npv": cells.estimate_rate(rates.NPV),
        "youden": positive_rates.estimate_difference(),
        "auc": auc,
    }
    if prevalence is not None:
        negative_rates = EstimatePair(specificity, sensitivity.compute_complement(), correlation)
        metrics["ppv_at_prevalence"] = positive_rates.estimate_posterior(prevalence)
        metrics["npv_at_prevalence"] = negative_rates.estimate_posterior(1 - prevalence)
    return metrics


def build_difference(names: tuple[str, str], difference: float, margin: float) -> Difference:
    interval = compute_difference_interval(difference, margin)
    return Difference(*names, difference, interval, compute_p_value(difference, margin))


def compare_error_rates(
    names: tuple[str, str],
    errors: tuple[Bools, Bools],
    design: SamplingDesign,
    min_margin: float = 0.0,
) -> Difference:
    """Compare two masks of `errors` on the same observations."""
    total = design.weight.sum()
    row_differences = errors[0].astype(float) - errors[1]
    difference = float(design.weight @ row_differences / total)
    disagreement_rate = float(design.weight @ (errors[0] != errors[1]) / total)
    margin = max(
        compute_paired_margin(difference, disagreement_rate, design.compute_effective_size()),
        design.compute_margin((row_differences - difference) / total),
        min_margin,
    )
    return build_difference(names, difference, margin)
