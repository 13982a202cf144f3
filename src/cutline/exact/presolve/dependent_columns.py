"""Check that dropping linearly dependent columns keeps lower bounds valid.

It does if every point can be perturbed, by less than the tolerance of each value, so that the
dependencies hold exactly. A rule that classifies the point correctly still does so after the
perturbation, and there it equals a rule on the kept columns.
"""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.evaluation import TOLERANCE, UNIT_ROUNDOFF
from cutline.exact.presolve.whitening import WhitenedData

_MAX_DROPPED_COLUMNS = 64  # the check is cubic in their number
_BLOCK_ROWS = 4096  # limits the memory of the check
_REFINEMENT_STEPS = 2  # least squares, and one step of iterative refinement
_NOISE_RTOL = TOLERANCE / 8  # a smaller term of a relation is rounding noise
_MIN_GRAM_EIGENVALUE = 1e-8  # below this, the relations are too close to dependent to solve for
_MAX_PERTURBATION = 0.9 * TOLERANCE  # the remainder covers the rounding of the check itself


def is_reduction_valid(data: WhitenedData) -> bool:
    """Return whether a lower bound on the kept columns holds for rules on all columns."""
    if data.is_complete:
        return True
    if len(find_dropped_columns(data)) > _MAX_DROPPED_COLUMNS:
        return False
    rows = _get_unsigned_rows(data)
    relations = find_relations(data)
    return all(
        _is_within_tolerance(rows[start : start + _BLOCK_ROWS], relations)
        for start in range(0, len(rows), _BLOCK_ROWS)
    )


def find_dropped_columns(data: WhitenedData) -> Ints:
    """Return the columns that are not kept, although they vary among the points with a cost."""
    rows = _get_unsigned_rows(data)
    rows = rows[rows[:, -1] != 0]
    is_dropped = (rows != rows[0]).any(axis=0)
    is_dropped[data.columns] = False
    return np.flatnonzero(is_dropped)


def find_relations(data: WhitenedData) -> Floats:
    """Return, for each dropped column, the coefficients of a combination of columns that is 0."""
    rows = _get_unsigned_rows(data)
    whitened = data.whitened_rows[np.flatnonzero(data.costs)]
    dropped = find_dropped_columns(data)
    norms = np.abs(whitened).sum(axis=1, keepdims=True)
    normalized = np.where(whitened[:, -1:] < 0, -whitened, whitened) / norms
    pseudoinverse = data.axes[:, : whitened.shape[1]] @ np.linalg.pinv(normalized)
    pseudoinverse[0] -= data.centers @ pseudoinverse
    relations = np.zeros((len(dropped), rows.shape[1]))
    relations[np.arange(len(dropped)), dropped] = 1
    for _ in range(_REFINEMENT_STEPS):
        relations[:, data.columns] -= (pseudoinverse @ (rows @ relations.T / norms)).T
    terms = np.abs(relations) * np.abs(rows / norms).mean(axis=0)
    return np.where(terms > _NOISE_RTOL * terms.sum(axis=1, keepdims=True), relations, 0)


def _get_unsigned_rows(data: WhitenedData) -> Floats:
    """Return (x, 1) for each point that has a cost, and each sign row as it is."""
    signed_rows = data.signed_rows[np.flatnonzero(data.costs)]
    return np.where(signed_rows[:, -1:] < 0, -signed_rows, signed_rows)


def _is_within_tolerance(rows: Floats, relations: Floats) -> bool:
    """Return whether a relative perturbation below the tolerance makes `relations` exact."""
    terms = rows[:, None, :] * relations  # point by relation by column
    magnitudes = np.abs(terms).sum(axis=2, keepdims=True)
    terms /= np.where(magnitudes > 0, magnitudes, 1)
    rounding = (np.count_nonzero(relations, axis=1) + 3) * UNIT_ROUNDOFF
    residuals = np.abs(terms.sum(axis=2)) + rounding
    gram = terms @ terms.mT + np.where(magnitudes == 0, np.eye(len(relations)), 0)
    if len(relations) and np.linalg.eigvalsh(gram).min() < _MIN_GRAM_EIGENVALUE:
        return False
    perturbations = np.abs(np.linalg.solve(gram, terms)) * residuals[:, :, None]
    return bool(perturbations.sum(axis=1).max(initial=0) < _MAX_PERTURBATION)
