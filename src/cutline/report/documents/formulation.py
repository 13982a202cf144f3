"""Sentences on a fit's objective and constraints."""

from collections.abc import Iterator, Sequence

from cutline.core.formatting import format_count, format_number, format_percent
from cutline.core.formulation import YOUDEN, Formulation
from cutline.report.documents.truncation import format_predictor_list


def describe_constraints(formulation: Formulation, features: Sequence[str]) -> Iterator[str]:
    """Yield a sentence on the objective and one on the constraints, unless they are defaults."""
    if formulation.objective == YOUDEN:
        yield "Objective: the highest Youden's index (sensitivity + specificity - 1)."
    constraints = []
    if floor := formulation.floor:
        yield f"Objective: the fewest {formulation.objective_name}."
        constraints.append(f"training {floor.metric} at least {format_percent(floor.rate)}")
    if formulation.signs is not None:
        inequalities = [
            f"{name} {'>=' if sign > 0 else '<='} 0"
            for name, sign in zip(features, formulation.signs, strict=True)
            if sign
        ]
        constraints.append(f"coefficients of {format_predictor_list(inequalities)}")
    if formulation.max_features is not None:
        constraints.append(f"at most {format_count(formulation.max_features, 'predictor')}")
    if constraints:
        yield f"Constraints: {'; '.join(constraints)}."


def describe_unvalidated_floor(formulation: Formulation) -> Iterator[str]:
    if floor := formulation.floor:
        yield (
            f"The floor holds on the training observations only. Expect a lower {floor.metric} on "
            "new ones; cutline validate estimates it."
        )


def format_feasible_rule(formulation: Formulation) -> str:
    """Name the rules for which a lower bound holds."""
    is_constrained = formulation.has_side_constraints or formulation.max_features is not None
    return "linear rule that meets the constraints" if is_constrained else "linear rule"


def format_objective_value(formulation: Formulation, value: float) -> str:
    """Format the value of an objective other than the errors, as in "12 false positives"."""
    if formulation.floor is None:
        return f"{formulation.objective_name} = {format_number(value)}"
    return format_count(value, formulation.objective_name.removesuffix("s"))
