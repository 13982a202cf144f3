"""The result of a model, and its conversion to a `Fit` with notes on the effect of M."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.evaluation import count_errors
from cutline.core.fit import Fit
from cutline.core.notes import Note, Severity
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.core.statistics.priors import build_majority_rule
from cutline.oldf.options import OldfOptions

OBJECTIVE_RTOL = 1e-9  # objectives that differ by less are equal

BIG_M_MODEL_NOTE = Note(
    "big_m_model",
    "This is the big-M formulation on HiGHS, whose result is no proof of the minimum.",
)


class ModelResult(NamedTuple):
    rule: LinearRule
    objective: float
    status: str
    lower_bound: float = 0


def compute_margins(rule: LinearRule, sample: Sample) -> Floats:
    """Return y f(x) of each row."""
    scores = rule.scores(sample.X)
    return np.where(sample.positive, scores, -scores)


def make_fit(
    rule: LinearRule, status: str, options: OldfOptions, *notes: Note, **details: Any
) -> Fit:
    """Return a `Fit` whose details start with the solver, M and `status`."""
    is_optimal = status == "optimal"
    if not is_optimal:
        text = f"The solver stopped before the model's optimum was proven ({status})."
        notes += (Note("solver_stopped", text),)
    details = {"solver": options.solver, "big_m": options.big_m, "status": status, **details}
    return Fit(rule, notes, details, complete=is_optimal)


def make_constant_fit(sample: Sample, options: OldfOptions) -> Fit:
    """Return the optimum of an integer model on a `sample` with no columns."""
    rule = build_majority_rule(sample)
    return make_fit(rule, "optimal", options, objective=count_errors(rule, sample))


def make_builtin_fit(result: ModelResult, options: OldfOptions, required_m: float) -> Fit:
    """Convert a result of the built-in solver. `required_m` is the least M that admits its rule."""
    notes = []
    if required_m > options.big_m:
        text = (
            f"This rule needs M = {required_m:.3g}. The default solver is not bound by M; the "
            f"big-M formulation with M = {options.big_m:g} (solver 'highs') may have more errors."
        )
        notes.append(Note("big_m_too_small", text))
    return make_fit(
        result.rule, result.status, options, *notes, objective=result.objective, m_needed=required_m
    )


def make_highs_fit(
    result: ModelResult, options: OldfOptions, fit_builtin: Callable[[], Fit]
) -> Fit:
    """Convert a result of HiGHS, after comparing it with that of `fit_builtin`, which has no M.

    A solution cannot show by itself that M was binding, as a better rule is simply infeasible.
    """
    notes = [BIG_M_MODEL_NOTE]
    status = result.status
    is_m_binding = False if result.objective == 0 else None
    if status == "optimal" and result.objective > 0:
        builtin = fit_builtin().details
        if builtin["objective"] < result.objective * (1 - OBJECTIVE_RTOL):
            is_m_binding = builtin["m_needed"] > options.big_m
            notes.append(_make_suboptimal_note(result.objective, builtin, options.big_m))
        elif builtin["status"] == "optimal":
            is_m_binding = False
            if builtin["objective"] > result.objective * (1 + OBJECTIVE_RTOL):
                notes.append(_make_infeasible_note(result.objective, builtin["objective"]))
        if builtin["status"] == "interrupted":
            status = "interrupted"
    return make_fit(
        result.rule, status, options, *notes, objective=result.objective, m_bound=is_m_binding
    )


def _make_suboptimal_note(objective: float, builtin: dict[str, Any], big_m: float) -> Note:
    comparison = (
        f"its objective is {objective:g}, but the default solver reaches "
        f"{builtin['objective']:g}, by a rule that needs M = {builtin['m_needed']:.3g}."
    )
    if builtin["m_needed"] > big_m:
        text = f"M = {big_m:g} bound the solution: {comparison}"
        return Note("big_m_binding", text, Severity.WARNING)
    return Note(
        "highs_suboptimal", f"HiGHS's tolerances made the solution suboptimal: {comparison}"
    )


def _make_infeasible_note(objective: float, min_objective: float) -> Note:
    return Note(
        "highs_infeasible",
        f"HiGHS's objective of {objective:g} is below the true minimum of {min_objective:g}, "
        "because its tolerances accept violated constraints. Use the recounted errors.",
    )
