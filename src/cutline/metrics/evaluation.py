"""The performance of fitted models on a labeled test set."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import ClassIndices
from cutline.core.errors import InputError
from cutline.core.evaluation import compute_confusion_matrix
from cutline.core.formatting import format_list, quote_value
from cutline.core.notes import Note
from cutline.core.sample import (
    SAMPLING_WEIGHTS,
    WEIGHT_TYPES,
    check_labels,
    check_weights,
    encode_groups,
    fill_masked,
)
from cutline.core.validation import check_choice
from cutline.metrics import roc
from cutline.metrics.design import SamplingDesign, make_design
from cutline.metrics.diagnostic import (
    Difference,
    build_difference,
    check_prevalence,
    compare_error_rates,
    compute_metrics,
)
from cutline.metrics.intervals import UNDEFINED, compute_auc_score_interval
from cutline.metrics.models import ModelPredictions, get_model_classes, predict_with_model
from cutline.metrics.rates import convert_to_counts, sum_cells
from cutline.metrics.result import Evaluation, LabeledRows, ModelEvaluation

DEFAULT_MODEL_NAME = "model"


def evaluate(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    weight_type: str = SAMPLING_WEIGHTS,
    groups: ArrayLike | None = None,
    prevalence: float | None = None,
) -> Evaluation:
    """Estimate the performance of a fitted model on a test set, with 95% confidence intervals.

    Parameters
    ----------
    model : fitted classifier, Solution or SavedRule, or a dict from names to these
        Any scikit-learn classifier will do. Several models are also tested against each other.
    X : array-like of shape (n_samples, n_features)
        Observations that the model was not fitted to, in any form that it accepts.
    y : array-like of shape (n_samples,)
        Their labels, each one of the model's classes. The second class is the positive one.
    sample_weight : array-like of shape (n_samples,), optional
    weight_type : {"sampling", "frequency"}, default="sampling"
        Whether the intervals count a row of weight k as one observation or as k.
    groups : array-like of shape (n_samples,), optional
        Labels of dependent rows, such as those of one patient. The intervals allow for them.
    prevalence : float, optional
        The fraction of the positive class in a population, at which to add the PPV and NPV.

    Returns
    -------
    Evaluation

    Raises
    ------
    InputError
        If a model is not fitted, `y` has a label that is not one of its classes, or another
        argument is invalid.

    Examples
    --------
    >>> import cutline
    >>> iris = cutline.paper_table("iris")
    >>> model = cutline.FisherDiscriminant().fit(iris.X[::2], iris.positive[::2])
    >>> result = cutline.evaluate(model, iris.X[1::2], iris.positive[1::2])
    >>> result.metrics["error_rate"].estimate
    0.06
    """
    models = dict(model) if isinstance(model, Mapping) else {DEFAULT_MODEL_NAME: model}
    classes = check_same_classes({name: get_model_classes(name, models[name]) for name in models})
    class_indices = _encode_labels(y, classes)
    row_count = len(class_indices)
    design = make_design(
        check_weights(sample_weight, row_count),
        check_choice("weight_type", weight_type, WEIGHT_TYPES),
        None if groups is None else encode_groups(groups, row_count),
    )
    predictions = {str(name): predict_with_model(models[name], X, class_indices) for name in models}
    return evaluate_predictions(
        predictions, LabeledRows(classes, class_indices, design), prevalence
    )


def check_same_classes(classes_by_model: Mapping[str, tuple[Any, ...]]) -> tuple[Any, ...]:
    if not classes_by_model:
        raise InputError("model is an empty dict.")
    (first_name, classes), *others = classes_by_model.items()
    for name, other_classes in others:
        if other_classes != classes:
            raise InputError(
                f"{name} has the classes {format_list(other_classes)}, but {first_name} has "
                f"{format_list(classes)}; they must be the same, in the same order."
            )
    return classes


def evaluate_predictions(
    predictions: Mapping[str, ModelPredictions], rows: LabeledRows, prevalence: float | None
) -> Evaluation:
    prevalence = check_prevalence(prevalence, rows.classes)
    is_present = rows.design.weight > 0
    if not is_present.any():
        raise InputError("Every observation has a weight of zero.")
    if not is_present.all():
        predictions = {name: item.take_rows(is_present) for name, item in predictions.items()}
        design = rows.design.take_rows(is_present)
        rows = LabeledRows(rows.classes, rows.class_indices[is_present], design)
    models = [_evaluate_model(name, item, rows, prevalence) for name, item in predictions.items()]
    differences = [
        compare_error_rates(
            (first, second),
            (predictions[first].is_misclassified, predictions[second].is_misclassified),
            rows.design,
        )
        for first, second in combinations(predictions, 2)
    ]
    return Evaluation(
        classes=rows.classes,
        rows_used=len(rows.class_indices),
        effective_size=rows.design.compute_effective_size(),
        prevalence=prevalence,
        models=models,
        differences=differences,
        auc_differences=list(_compare_aucs(models, rows)),
        notes=[*_build_absent_class_notes(models[0], rows), *_build_auc_notes(models, rows.design)],
    )


def _evaluate_model(
    name: str, predictions: ModelPredictions, rows: LabeledRows, prevalence: float | None
) -> ModelEvaluation:
    classes, class_indices, design = rows
    scores = predictions.scores
    is_misclassified = predictions.is_misclassified
    positive = class_indices == 1
    curve = None
    if len(classes) == 2 and roc.has_both_classes(positive):
        curve = roc.RocCurve(scores, positive, design.weight)
    cells = sum_cells(is_misclassified, class_indices, len(classes), design)
    matrix = compute_confusion_matrix(scores, is_misclassified, class_indices, design.weight)
    return ModelEvaluation(
        name=name,
        confusion_matrix=convert_to_counts(matrix),
        metrics=compute_metrics(
            cells, curve.estimate_auc(design) if curve else UNDEFINED, prevalence
        ),
        roc_curve=curve,
        predictions=predictions,
        rows=rows,
        prevalence=prevalence,
    )


def _compare_aucs(models: list[ModelEvaluation], rows: LabeledRows) -> Iterator[Difference]:
    """Yield DeLong's test for each pair."""
    if len(models) < 2:
        return
    aucs = {
        model.name: roc.compute_auc_influence(
            curve.compute_auc(), curve.compute_placements(), rows.class_indices == 1, rows.design
        )
        for model in models
        if (curve := model.roc_curve)
    }
    for first, second in combinations(aucs, 2):
        margin = rows.design.compute_margin(aucs[first].influence - aucs[second].influence)
        yield build_difference((first, second), aucs[first].auc - aucs[second].auc, margin)


def _encode_labels(y: ArrayLike, classes: tuple[Any, ...]) -> ClassIndices:
    values = fill_masked(y)
    if not values.size:
        raise InputError("y is empty.")
    labels = check_labels("y", values, len(np.atleast_1d(values)))
    class_indices = np.full(len(labels), -1, np.int16)
    for index, label in enumerate(classes):
        class_indices += (labels == label) * np.int16(index + 1)
    if class_indices.min() < 0:
        row = int(class_indices.argmin())
        raise InputError(
            f"y has {quote_value(labels.item(row))} at row index {row}, but the model's classes "
            f"are {format_list(classes)}."
        )
    return class_indices


def _build_absent_class_notes(model: ModelEvaluation, rows: LabeledRows) -> Iterator[Note]:
    class_sizes = model.confusion_matrix.sum(axis=1)
    if absent := [label for label, size in zip(rows.classes, class_sizes, strict=True) if not size]:
        text = f"The test set has no observation of {format_list(absent)}."
        yield Note("absent_class", f"{text} The metrics that need one are undefined.")


def _build_auc_notes(models: list[ModelEvaluation], design: SamplingDesign) -> Iterator[Note]:
    """Give the score interval where DeLong's is truncated at 1, as it is then too narrow."""
    for model in models:
        auc = model.metrics.get("auc")
        if auc and auc.estimate < 1 and auc.interval[1] == 1 and design.is_simple():
            sizes = model.confusion_matrix.sum(axis=1) / (
                1 if design.has_counts else design.weight[0]
            )
            class_sizes = (float(sizes[0]), float(sizes[1]))
            lower, upper = compute_auc_score_interval(auc.estimate, class_sizes)
            if lower < auc.interval[0]:
                yield Note(
                    "auc_interval_truncated",
                    f"DeLong's interval for the AUC of {model.name} reaches 1, where it tends to "
                    f"be too narrow. Newcombe's score interval is {lower:.3f} to {upper:.3f}.",
                )
