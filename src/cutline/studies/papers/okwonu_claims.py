"""The claims of Okwonu (2014), each checked against a simulation."""

import math

from cutline.methods import FILTER, MCD, SMOOTH
from cutline.studies.papers.reproduction import Claim, combine_verdicts
from cutline.studies.simulation.contamination import SHIFT, VARIANCE
from cutline.studies.simulation.result import TEST_SETS, Condition, Simulation
from cutline.studies.simulation.simulate import PAPER_DESIGNS, PAPER_METHODS

COMPARED_METHODS = (*PAPER_METHODS, MCD, SMOOTH)
OUTLIER_NAMES = {VARIANCE: "inflated variance", SHIFT: "a shifted cluster"}
SIGNIFICANT_STANDARD_ERRORS = 2
MAX_COMPARABLE_RATE = 0.15  # up to which the paper calls the methods comparable
# Assumed differences in accuracy; the paper defines neither "comparable" nor "robust".
MAX_COMPARABLE_DIFFERENCE = 0.005
MAX_ROBUST_LOSS = 0.02


def evaluate_claims(simulation: Simulation) -> list[Claim]:
    claims = []
    for kind in OUTLIER_NAMES:
        claims += [_evaluate_superiority(simulation, kind, is_clean) for is_clean in TEST_SETS]
        claims.append(_evaluate_robustness(simulation, kind))
        claims.append(_evaluate_gain_trend(simulation, kind))
    claims.append(_evaluate_comparability(simulation))
    return claims


def _evaluate_superiority(simulation: Simulation, kind: str, is_clean: bool) -> Claim:
    conditions = simulation.where(contamination=kind, method=FILTER)
    gains = [condition.get_gain(is_clean) for condition in conditions]
    significant_gains = [
        gain.mean
        for gain in gains
        if abs(gain.mean) > SIGNIFICANT_STANDARD_ERRORS * gain.standard_error
    ]
    better_count = sum(gain > 0 for gain in significant_gains)
    worse_count = len(significant_gains) - better_count
    holds = None
    if worse_count:
        holds = False
    elif 2 * better_count > len(conditions):
        holds = True
    error_ranges = ", ".join(
        _format_error_range(simulation.where(contamination=kind, method=method), is_clean)
        for method in COMPARED_METHODS
    )
    return Claim(
        f"Under {OUTLIER_NAMES[kind]}, the filter outperforms Fisher's linear discriminant on a "
        f"{TEST_SETS[is_clean]} test set.",
        holds,
        f"It is better in {better_count} and worse in {worse_count} of {len(conditions)} "
        f"conditions. The test errors are: {error_ranges}.",
    )


def _evaluate_robustness(simulation: Simulation, kind: str) -> Claim:
    conditions = simulation.where(contamination=kind, method=FILTER)
    max_loss = max(condition.optimal - condition.correct_clean for condition in conditions)
    return Claim(
        f"Under {OUTLIER_NAMES[kind]}, the filter is robust.",
        max_loss <= MAX_ROBUST_LOSS,
        f"On a clean test set it is up to {100 * max_loss:.1f} points below the optimal "
        f"probability; up to {100 * MAX_ROBUST_LOSS:g} counts as robust.",
    )


def _evaluate_gain_trend(simulation: Simulation, kind: str) -> Claim:
    descriptions = []
    verdicts = []
    for design in PAPER_DESIGNS:
        first, *_, last = simulation.where(contamination=kind, method=FILTER, rows=design.rows)
        change = last.gain_clean - first.gain_clean
        standard_error = math.hypot(last.gain_clean_se, first.gain_clean_se)
        is_significant = abs(change) > SIGNIFICANT_STANDARD_ERRORS * standard_error
        verdicts.append(change > 0 if is_significant else None)
        descriptions.append(f"{100 * first.gain_clean:.2f} to {100 * last.gain_clean:.2f}")
    return Claim(
        f"Under {OUTLIER_NAMES[kind]}, the filter's advantage grows with the contamination.",
        combine_verdicts(verdicts),
        "From 10 to 25 %, its advantage in points on a clean test set goes from "
        f"{', '.join(descriptions)} in the three figures.",
    )


def _evaluate_comparability(simulation: Simulation) -> Claim:
    conditions = simulation.where(
        contamination=VARIANCE, method=FILTER, rows=PAPER_DESIGNS[-1].rows
    )
    max_difference = max(
        abs(condition.gain_clean)
        for condition in conditions
        if condition.rate <= MAX_COMPARABLE_RATE
    )
    return Claim(
        "Under inflated variance, with 100 observations in each class, the two methods are "
        "comparable up to 15 % of outliers.",
        max_difference <= MAX_COMPARABLE_DIFFERENCE,
        f"They differ by at most {100 * max_difference:.2f} points on a clean test set; up to "
        f"{100 * MAX_COMPARABLE_DIFFERENCE:g} counts as comparable.",
    )


def _format_error_range(conditions: list[Condition], is_clean: bool) -> str:
    errors = [100 * (1 - condition.get_accuracy(is_clean).mean) for condition in conditions]
    return f"{conditions[0].method} {min(errors):.2f} to {max(errors):.2f} %"
