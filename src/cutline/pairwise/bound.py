"""The lower bound for linear k-class rules that follows from the bounds of the pairs.

The difference of two classes' functions is a linear rule for that pair, and an observation that it
misclassifies is an error of the k-class rule too. So the costs e of the errors in each class
satisfy e[i] + e[j] >= bound[i, j]. For any permutation s of the classes, summing over the pairs
(i, s[i]) counts each class at most twice: the total cost is at least half their bounds' sum.
"""

import math
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import count_errors
from cutline.core.pairwise_solution import PairwiseSolution
from cutline.core.rule import PairwiseRule
from cutline.core.sample import Sample
from cutline.core.solution import PAIRS_OPTIMAL, Solution, Status


def build_bound_matrix(pair_bounds: Sequence[float], class_count: int) -> Floats:
    """Return the symmetric matrix of `pair_bounds`, with zeros on its diagonal."""
    matrix = np.zeros((class_count, class_count))
    matrix[np.triu_indices(class_count, 1)] = pair_bounds
    return matrix + matrix.T


def find_best_permutation(bound_matrix: Floats) -> Ints:
    """Return the permutation with the largest bound, which is that of the linear program in e."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(bound_matrix, maximize=True)[1]


def compute_multiclass_bound(pair_bounds: Sequence[float], sample: Sample) -> float:
    """Return a cost that no linear k-class rule on `sample` goes below."""
    if not any(pair_bounds):
        return 0
    matrix = build_bound_matrix(pair_bounds, len(sample.classes))
    bound = math.fsum(matrix[np.arange(len(matrix)), find_best_permutation(matrix)]) / 2
    return bound if (sample.row_cost % 1).any() else math.ceil(bound)


def combine_solutions(
    rule: PairwiseRule, pairs: Sequence[Solution], sample: Sample
) -> PairwiseSolution:
    """Recount the vote `rule`, and bound the minimum by the solutions of its `pairs`."""
    errors = count_errors(rule, sample)
    # A vote is not a linear k-class rule, so it can have fewer errors than the bound.
    lower_bound = min(
        errors, compute_multiclass_bound([pair.lower_bound for pair in pairs], sample)
    )
    return PairwiseSolution(
        rule=rule,
        classes=sample.classes,
        errors=errors,
        lower_bound=lower_bound,
        status=_determine_status(pairs, is_bound_met=lower_bound == errors),
        nodes=sum(pair.nodes for pair in pairs),
        automatic=all(pair.automatic for pair in pairs),
        unused=tuple(sorted(set.intersection(*(set(pair.unused) for pair in pairs)))),
        notes=tuple(dict.fromkeys(note for pair in pairs for note in pair.notes)),
        pairs=tuple(pairs),
    )


def _determine_status(pairs: Sequence[Solution], is_bound_met: bool) -> Status:
    stop_reasons = [pair.status for pair in pairs if not pair.optimal]
    if "interrupted" in stop_reasons:
        return "interrupted"
    if is_bound_met:
        return "optimal"
    return stop_reasons[0] if stop_reasons else PAIRS_OPTIMAL
