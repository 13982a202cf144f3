"""The result of `best_subsets`."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from cutline.core.display import Reported
from cutline.core.formulation import UNCONSTRAINED, Formulation
from cutline.core.results import Cell, ResultTable
from cutline.core.sample import Sample
from cutline.core.solution import Solution
from cutline.studies.selection.predictors import Predictors, Subset


@dataclass(frozen=True, slots=True)
class SelectedModel:
    """A subset of predictors, and its optimal rule with the maximum margin.

    Attributes
    ----------
    size, predictors
        The number of predictors, and their names.
    features, columns
        The names and indices of their columns, including the indicators of a category.
    errors : float
        The exact recount of the rule.
    objective_value : float
        What was minimized; by default, `errors`.
    lower_bound : float
        On `objective_value`. It holds for every rule on every subset of this size.
    optimal : bool
        Whether `lower_bound` equals `objective_value`.
    coef, intercept
        The rule on `features`.
    """

    size: int
    predictors: list[str]
    features: list[str]
    columns: list[int]
    errors: float
    objective_value: float
    lower_bound: float
    optimal: bool
    coef: list[float]
    intercept: float

    @classmethod
    def from_solution(
        cls, subset: Subset, solution: Solution, sample: Sample, predictors: Predictors
    ) -> Self:
        columns = predictors.get_columns(subset)
        return cls(
            size=len(subset),
            predictors=predictors.get_names(subset),
            features=[sample.features[column] for column in columns],
            columns=columns,
            errors=solution.errors,
            objective_value=solution.objective_value,
            lower_bound=solution.lower_bound,
            optimal=solution.optimal,
            coef=solution.coef.tolist(),
            intercept=solution.intercept,
        )


@dataclass(frozen=True, slots=True, repr=False)
class BestSubsets(Reported):
    """The subset of each size with the fewest training errors.

    Attributes
    ----------
    models : list of SelectedModel
        By ascending size, from 1.
    optimal : bool
        Whether every size is proven.
    stopped : {"time limit", "node limit", "interrupted"} or None
    total : float
        The number of observations, weighted by the weights and costs.
    """

    classes: tuple[Any, Any]
    costs: tuple[float, ...]
    predictor_count: int
    rows_used: int
    total: float
    stopped: str | None
    models: list[SelectedModel]
    formulation: Formulation = UNCONSTRAINED
    features: tuple[str, ...] = ()  # to which the signs of `formulation` refer

    @property
    def optimal(self) -> bool:
        return all(model.optimal for model in self.models)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return asdict(self) | {
            "optimal": self.optimal,
            "formulation": self.formulation.to_options(),
        }

    def tidy(self) -> ResultTable:
        """Return a table with one row for each size."""
        name = self.formulation.objective_name
        heading = name[0].upper() + name[1:]
        headings = ("Size", heading, "Lower bound", "Proven", "Predictors")
        rows: list[list[Cell]] = [
            [
                model.size,
                model.objective_value,
                model.lower_bound,
                model.optimal,
                ", ".join(model.predictors),
            ]
            for model in self.models
        ]
        title = "Fewest errors" if self.formulation.minimizes_errors else "Best subset"
        return ResultTable(f"{title} of each size", headings, rows)
