"""The result of `subsets`."""

from dataclasses import asdict, dataclass
from typing import Any

from cutline.core.display import Reported
from cutline.core.formulation import UNCONSTRAINED, Formulation
from cutline.core.results import Cell, ResultTable
from cutline.studies.fit_status import FitStatusCounts
from cutline.studies.result_tables import make_table
from cutline.studies.selection.resamples import MeanErrors
from cutline.studies.selection.subset_fits import ModelFit


@dataclass(frozen=True, slots=True)
class SubsetModel:
    """One subset of the predictors, with each method's fit.

    Attributes
    ----------
    numbers, predictors : list
        The predictors' numbers, counted from 1, and their names.
    features : list of str
        Their columns, including the indicators of a category.
    r_squared : float
        Of the label on the columns. Wilks' lambda is 1 minus this value.
    path : str
        Contains "F" if the subset is on the forward path, and "B" if on the backward path.
    fits : dict of ModelFit
        By method.
    resampled : dict of MeanErrors
        By method; empty without `resamples`.
    errors, optimal
        Those of the first method's fit.
    """

    numbers: list[int]
    predictors: list[str]
    features: list[str]
    r_squared: float
    path: str
    fits: dict[str, ModelFit]
    resampled: dict[str, MeanErrors]

    @property
    def first_fit(self) -> ModelFit:
        return next(iter(self.fits.values()))

    @property
    def errors(self) -> float:
        return self.first_fit.errors

    @property
    def optimal(self) -> bool:
        return self.first_fit.optimal

    @property
    def size(self) -> int:
        return len(self.numbers)

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.numbers))


@dataclass(frozen=True, slots=True, repr=False)
class Subsets(Reported):
    """The fits of one or more methods on subsets of the predictors.

    Attributes
    ----------
    models : list of SubsetModel
        By descending size, then by descending R-squared.
    separating : list of list of str, or None
        The minimal subsets with no errors; None unless the minimum of every subset was searched.
    total, resample_total : float
        The number of observations, weighted by the weights and costs, in the sample and in the
        large resample.
    by : str or None
        The criterion of the stepwise paths; None for all subsets.
    fit_statuses : list of FitStatusCounts
        By method, for the fits on the whole sample.
    """

    classes: tuple[Any, Any]
    costs: tuple[float, ...]
    predictors: tuple[str, ...]
    rows_used: int
    total: float
    resample_total: float
    by: str | None
    resamples: int | None
    seed: int
    models: list[SubsetModel]
    separating: list[list[str]] | None
    fit_statuses: list[FitStatusCounts]
    formulation: Formulation = UNCONSTRAINED  # of the first method
    features: tuple[str, ...] = ()  # to which the signs of `formulation` refer

    @property
    def methods(self) -> list[str]:
        return list(self.models[0].fits)

    def best_of_each_size(self, method: str | None = None) -> list[SubsetModel]:
        """Return, by ascending size, the model with the best training objective of `method`.

        `method` defaults to the first. Ties go to the highest R-squared.
        """
        name = method or self.methods[0]
        ranked = sorted(
            self.models,
            key=lambda model: (model.fits[name].has_failed, model.fits[name].objective_value),
        )
        best_by_size = {model.size: model for model in reversed(ranked)}
        return [best_by_size[size] for size in sorted(best_by_size)]

    def list_all_fit_statuses(self) -> list[FitStatusCounts]:
        """Return the statuses of the fits on the whole sample and on the resamples."""
        resampled = (mean.fit_status for model in self.models for mean in model.resampled.values())
        return [*self.fit_statuses, *resampled]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        data: dict[str, Any] = asdict(self) | {"methods": self.methods}
        data["formulation"] = self.formulation.to_options()
        for model, record in zip(self.models, data["models"], strict=True):
            record |= {"errors": model.errors, "optimal": model.optimal}
        return data

    def tidy(self) -> ResultTable:
        """Return a table with one row for each subset and method."""
        records = [_build_record(model, method) for model in self.models for method in model.fits]
        return make_table("Models", records)


def _build_record(model: SubsetModel, method: str) -> dict[str, Cell]:
    fit = model.fits[method]
    record: dict[str, Cell] = {
        "predictors": ", ".join(model.predictors),
        "size": model.size,
        "path": model.path,
        "r_squared": model.r_squared,
        "method": method,
        "errors": fit.errors,
        "objective_value": fit.objective_value,
        "lower_bound": fit.lower_bound,
        "optimal": fit.optimal,
        "on_plane": fit.on_plane,
        "state": fit.state,
        "errors_on_resampled_training_rows": fit.resample_errors,
    }
    if means := model.resampled.get(method):
        record |= {
            "m1_training": means.m1,
            "m2_pooled_training": means.m2,
            "out_of_bag_error": means.out_of_bag,
            "resamples_failed": means.fit_status.failed,
            "resamples_unproven": means.fit_status.unproven,
        }
    return record
