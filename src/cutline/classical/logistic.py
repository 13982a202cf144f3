"""Unpenalized logistic regression, which reports when separation leaves it without an estimate."""

import math

import numpy as np

from cutline.classical.fisher import EQUAL_MEANS_NOTE
from cutline.classical.logistic_notes import COMPLETE_SEPARATION_NOTE, NOT_CONVERGED_NOTE
from cutline.classical.solvers.design_matrix import DesignMatrix
from cutline.classical.solvers.likelihood import LogisticSolution, maximize_likelihood
from cutline.core.arrays import Floats
from cutline.core.fit import Fit
from cutline.core.formatting import format_count, format_feature_names
from cutline.core.notes import Note, Severity
from cutline.core.sample import Sample
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.core.statistics.moments import compute_class_sizes
from cutline.core.statistics.priors import (
    Priors,
    build_constant_rule,
    compute_log_odds_offset,
    resolve_priors,
)

# If the fitted log odds vary by less than this, the class means are tested for equality.
CONSTANT_SCORE_TOLERANCE = 1e-4
# A predictor is named as a cause of separation if its effect exceeds this fraction of the largest.
MIN_REPORTED_EFFECT = 1e-6


def fit_logistic(sample: Sample, *, priors: Priors = None) -> Fit:
    """Fit by maximum likelihood. `priors` and the sample's costs change only the intercept."""
    if not sample.is_binary:
        from cutline.classical.multinomial import fit_multinomial  # imports scikit-learn

        return fit_multinomial(sample, priors)
    sizes = compute_class_sizes(sample.class_indices, sample.weight)
    class_priors = resolve_priors(priors, sizes)
    offset = compute_log_odds_offset(class_priors, sample.costs)
    intercept_shift = offset - math.log(sizes[1] / sizes[0])
    design, solution = maximize_likelihood(sample)
    notes = design.notes + _build_solution_notes(design, solution)
    if _has_equal_means(design, solution):
        rule = build_constant_rule(len(sample.features), offset)
        notes += (EQUAL_MEANS_NOTE,)
    else:
        rule = design.build_rule(_preserve_separation(solution, intercept_shift), intercept_shift)
    details = {"priors": class_priors.tolist(), "separation": solution.separation}
    return Fit(rule, notes, details, complete=solution.has_converged)


def _preserve_separation(solution: LogisticSolution, intercept_shift: float) -> Floats:
    """Return parameters whose separated rows remain correct after `intercept_shift`."""
    if solution.separation == "complete":
        return solution.parameters * max(1, abs(intercept_shift))
    if solution.separating_direction is not None:
        return solution.parameters + abs(intercept_shift) * solution.separating_direction
    return solution.parameters


def _has_equal_means(design: DesignMatrix, solution: LogisticSolution) -> bool:
    """Apply the test of Fisher's rule, after cheaper necessary conditions."""
    margins = solution.margins
    return bool(
        solution.separation == "none"
        and abs(abs(margins[0]) - abs(margins[-1])) <= CONSTANT_SCORE_TOLERANCE
        and np.ptp(margins * design.signs) <= CONSTANT_SCORE_TOLERANCE
        and compute_fisher_rule(design.sample).is_constant
    )


def _build_solution_notes(design: DesignMatrix, solution: LogisticSolution) -> tuple[Note, ...]:
    if solution.separation == "complete":
        return (COMPLETE_SEPARATION_NOTE,)
    if solution.separating_direction is not None:
        separated_weight = float(design.sample.weight[solution.is_separated].sum())
        return (_build_quasi_note(design, solution.separating_direction, separated_weight),)
    return () if solution.has_converged else (NOT_CONVERGED_NOTE,)


def _build_quasi_note(design: DesignMatrix, direction: Floats, separated_weight: float) -> Note:
    effects = np.abs(design.build_rule(direction).coef) * np.ptp(design.sample.X, axis=0)
    columns = np.flatnonzero(effects > MIN_REPORTED_EFFECT * effects.max())
    verb = "predicts" if len(columns) == 1 else "predict"
    return Note(
        "quasi_complete_separation",
        f"Quasi-complete separation: {format_feature_names(design.sample.features, columns)} "
        f"{verb} the class of {format_count(separated_weight, 'observation')} perfectly, so no "
        "finite estimate or standard error exists. The rule given classifies those correctly and "
        "fits the rest by maximum likelihood; the named predictors' coefficients are not "
        "estimates.",
        Severity.WARNING,
    )
