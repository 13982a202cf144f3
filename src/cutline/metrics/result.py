"""The result of `evaluate`."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from cutline.core.arrays import ClassIndices, Floats
from cutline.core.display import Reported
from cutline.core.notes import Note
from cutline.metrics.design import SamplingDesign
from cutline.metrics.diagnostic import Difference, Metrics
from cutline.metrics.models import ModelPredictions
from cutline.metrics.reliability import CalibrationCurve, compute_calibration_curve
from cutline.metrics.roc import RocCurve, ThresholdMetrics


class LabeledRows(NamedTuple):
    classes: tuple[Any, ...]
    class_indices: ClassIndices
    design: SamplingDesign


@dataclass(frozen=True, eq=False)
class ModelEvaluation:
    """One model's performance on a test set.

    Attributes
    ----------
    name : str
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        Actual by predicted class. An observation on the decision boundary is an error.
    metrics : dict of str to Estimate
        "error_rate", "sensitivity", "specificity", "ppv", "npv", "youden" and "auc"; with
        `prevalence`, also "ppv_at_prevalence" and "npv_at_prevalence".
    thresholds : list of ThresholdMetrics
        The rates at about 20 thresholds on the score.
    calibration_curve : CalibrationCurve or None
        None if the model gives no probabilities.
    """

    name: str
    confusion_matrix: Floats
    metrics: Metrics
    roc_curve: RocCurve | None = field(repr=False)
    predictions: ModelPredictions = field(repr=False)
    rows: LabeledRows = field(repr=False)
    prevalence: float | None

    @cached_property
    def thresholds(self) -> list[ThresholdMetrics]:
        return self.roc_curve.tabulate_thresholds(0.0, self.prevalence) if self.roc_curve else []

    @cached_property
    def calibration_curve(self) -> CalibrationCurve | None:
        if (probabilities := self.predictions.compute_probabilities()) is None:
            return None
        rows = self.rows
        return compute_calibration_curve(probabilities, rows.class_indices == 1, rows.design)

    def to_dict(self) -> dict[str, Any]:
        curve = self.calibration_curve
        return {
            "name": self.name,
            "confusion_matrix": self.confusion_matrix.tolist(),
            "metrics": {name: asdict(value) for name, value in self.metrics.items()},
            "thresholds": list(map(asdict, self.thresholds)),
            "calibration_curve": asdict(curve) if curve else None,
        }


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Evaluation(Reported):
    """The performance of one or more models on the same test set. Index it by a model's name.

    Attributes
    ----------
    models : list of ModelEvaluation
    differences, auc_differences : list of Difference
        For each pair of models: the test of their error rates, and DeLong's test.
    classes : tuple
        The second is the positive class.
    rows_used : int
    effective_size : float
        Kish's effective sample size of the weights.
    prevalence : float or None
    notes : list of str
    """

    classes: tuple[Any, ...]
    rows_used: int
    effective_size: float
    prevalence: float | None
    models: list[ModelEvaluation]
    differences: list[Difference]
    auc_differences: list[Difference]
    notes: list[Note]

    def __getitem__(self, name: str) -> ModelEvaluation:
        return {model.name: model for model in self.models}[name]

    @property
    def metrics(self) -> Metrics:
        """The first model's metrics."""
        return self.models[0].metrics

    @property
    def confusion_matrix(self) -> Floats:
        """The first model's confusion matrix."""
        return self.models[0].confusion_matrix

    def collect_calibration_curves(self) -> dict[str, CalibrationCurve | None]:
        return {model.name: model.calibration_curve for model in self.models}

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints. The first model's keys are at the top level."""
        return {
            "classes": self.classes,
            "rows_used": self.rows_used,
            "effective_size": self.effective_size,
            "prevalence": self.prevalence,
            **self.models[0].to_dict(),
            "models": [model.to_dict() for model in self.models],
            "differences": list(map(asdict, self.differences)),
            "auc_differences": list(map(asdict, self.auc_differences)),
            "notes": self.notes,
        }
