"""Order candidates by forward selection in weighted least squares, the most useful first."""

from collections.abc import Callable, Sequence

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.scorecard.search.problem import CardProblem

_MIN_RESIDUAL_FRACTION = 1e-4  # of a candidate's variance; with less, it counts as dependent


def rank_candidates(
    problem: CardProblem,
    multiplier: float,
    step_count: int,
    first: Sequence[int] = (),
    is_stopped: Callable[[int], bool] | None = None,
) -> Ints:
    """Return `first`, then `step_count` greedy choices, then the rest by their marginal fit.

    The rows are weighted by their costs, and the positive ones also by `multiplier`. The greedy
    choices end early if `is_stopped`, given the number made so far, returns True.
    """
    is_met = problem.is_met
    positive_weights = multiplier * problem.positive_costs
    negative_weights = problem.negative_costs
    total = positive_weights.sum() + negative_weights.sum()
    weights = (positive_weights + negative_weights) / total
    prevalence = positive_weights.sum() / total
    means = _multiply_rows(is_met, weights)
    variances = means * (1 - means)
    covariances = _multiply_rows(is_met, positive_weights / total) - means * prevalence
    tolerances = _MIN_RESIDUAL_FRACTION * variances
    marginal_order = np.argsort(
        -_compute_reductions(covariances, variances, tolerances), stable=True
    )
    selected = list(first)
    factors = np.zeros((0, len(is_met)))  # the rows of a pivoted Cholesky factor
    for step in range(len(first) + step_count):
        if step == len(selected):
            if is_stopped is not None and is_stopped(step - len(first)):
                break
            reductions = _compute_reductions(covariances, variances, tolerances)
            reductions[selected] = 0
            if not reductions.any():
                break
            selected.append(int(reductions.argmax()))
        pivot = selected[step]
        if variances[pivot] <= tolerances[pivot]:
            continue
        products = _multiply_rows(is_met, weights * is_met[pivot]) - means * means[pivot]
        norm = np.sqrt(variances[pivot])
        factor = (products - factors[:, pivot] @ factors) / norm
        covariances = covariances - factor * covariances[pivot] / norm
        variances = variances - factor**2
        factors = np.vstack([factors, factor])
    rest = marginal_order[~np.isin(marginal_order, selected)]
    return np.concatenate([np.array(selected, np.int64), rest])


def _compute_reductions(covariances: Floats, variances: Floats, tolerances: Floats) -> Floats:
    """Return by how much each candidate would reduce the residual sum of squares."""
    is_independent = variances > np.maximum(tolerances, 0)
    return np.divide(covariances**2, variances, out=np.zeros(len(variances)), where=is_independent)


def _multiply_rows(is_met: Bools, weights: Floats) -> Floats:
    """Return `is_met @ weights`, without converting the whole matrix to floats."""
    return np.einsum("ij,j->i", is_met, weights)
