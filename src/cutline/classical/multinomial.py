"""Unpenalized multinomial logistic regression, solved by scikit-learn."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from cutline.classical.fisher import fit_fisher
from cutline.classical.logistic_notes import COMPLETE_SEPARATION_NOTE, NOT_CONVERGED_NOTE
from cutline.core.arrays import Floats
from cutline.core.evaluation import compute_margins
from cutline.core.fit import Fit
from cutline.core.notes import Note, Severity
from cutline.core.rule import MulticlassLinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.priors import Priors, compute_class_offsets

# The likelihood is maximized to each gradient tolerance in turn. A finite estimate hardly moves
# between the two, but separated observations' log odds grow by about the log of their ratio.
COARSE_TOLERANCE = 1e-8
FINE_TOLERANCE = 1e-12
MIN_DIVERGENCE = 1.0  # the change in log odds that indicates separation
# Keeps the Hessian invertible under separation, and is too small to change a finite estimate.
RIDGE_PENALTY = 1e-13
MAX_ITERATIONS = 200
MAX_CHOLESKY_PARAMETERS = 2000  # above this, Newton steps use conjugate gradients

QUASI_SEPARATION_NOTE = Note(
    "quasi_complete_separation",
    "Quasi-complete separation: the predictors rule out a class perfectly for some observations, "
    "so no finite estimate exists. The rule given approaches the maximum likelihood; the "
    "coefficients that separate those observations are not estimates.",
    Severity.WARNING,
)
_SEPARATION_NOTES = {"complete": (COMPLETE_SEPARATION_NOTE,), "quasi": (QUASI_SEPARATION_NOTE,)}


class _Solution(NamedTuple):
    rule: MulticlassLinearRule
    separation: str  # "none", "quasi" or "complete"
    has_converged: bool


def fit_multinomial(sample: Sample, priors: Priors) -> Fit:
    """Fit by maximum likelihood. `priors` and the sample's costs change only the intercepts."""
    fisher_fit = fit_fisher(sample, priors=priors)
    model = fisher_fit.pooled_model
    assert model is not None
    assert isinstance(fisher_fit.rule, MulticlassLinearRule)
    notes = tuple(
        note
        for note in fisher_fit.notes
        if isinstance(note, Note) and note.code != "singular_covariance"
    )
    if fisher_fit.rule.is_constant:  # with equal means, it is also the maximum likelihood rule
        return Fit(fisher_fit.rule, notes, fisher_fit.details | {"separation": "none"})

    # Whitening excludes redundant columns, and makes the tolerances independent of units.
    sample = sample.take_rows(sample.weight > 0)
    proportions = model.sizes / model.sizes.sum()
    center = proportions @ model.means
    solution = _maximize_likelihood((sample.X - center) @ model.whitener, sample)
    coef = solution.rule.coef @ model.whitener.T
    class_priors = np.array(fisher_fit.details["priors"])
    shifts = compute_class_offsets(class_priors / proportions, sample.costs)
    rule = MulticlassLinearRule(coef, solution.rule.intercept - coef @ center + shifts)
    notes += _SEPARATION_NOTES.get(solution.separation, ())
    if not solution.has_converged:
        notes += (NOT_CONVERGED_NOTE,)
    details = fisher_fit.details | {"separation": solution.separation}
    return Fit(rule, notes, details, complete=solution.has_converged)


def _maximize_likelihood(Z: Floats, sample: Sample) -> _Solution:
    """Fit the classes of `sample` to its whitened rows `Z`."""
    is_small = len(sample.classes) * Z.shape[1] <= MAX_CHOLESKY_PARAMETERS
    classifier = LogisticRegression(
        alpha=RIDGE_PENALTY * sample.weight.sum(),
        solver="newton-cholesky" if is_small else "newton-cg",
        max_iter=MAX_ITERATIONS,
        warm_start=True,
    )
    coarse_scores = _solve_to_tolerance(classifier, Z, sample, COARSE_TOLERANCE).scores(Z)
    has_converged = classifier.n_iter_.max() < MAX_ITERATIONS
    rule = _solve_to_tolerance(classifier, Z, sample, FINE_TOLERANCE)
    scores = rule.scores(Z)
    if (compute_margins(scores, sample.class_indices) > 0).all():
        return _Solution(rule, "complete", has_converged=True)
    is_diverging = np.ptp(scores - coarse_scores, axis=1).max() > MIN_DIVERGENCE
    return _Solution(rule, "quasi" if is_diverging else "none", bool(has_converged))


def _solve_to_tolerance(
    classifier: LogisticRegression, Z: Floats, sample: Sample, tolerance: float
) -> MulticlassLinearRule:
    with warnings.catch_warnings():  # the caller reports convergence and separation as notes
        for category in (ConvergenceWarning, LinAlgWarning):
            warnings.simplefilter("ignore", category)
        classifier.set_params(tol=tolerance).fit(Z, sample.class_indices, sample.weight)
    return MulticlassLinearRule(classifier.coef_.copy(), classifier.intercept_.copy())
