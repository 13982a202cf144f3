"""Routing of weights, costs and groups into scikit-learn estimators, pipelines and searches."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import InputError
from cutline.core.sample import FREQUENCY_WEIGHTS, UNIT_COSTS, Sample
from cutline.studies.samples import MAX_EXPANDED_ROWS, has_integer_weights

DELEGATED_ATTRIBUTES = ("classes_", "decision_function", "predict_proba", "predict_log_proba")


class UnsupportedEstimatorError(InputError):
    """The estimator has no way to apply the study's weights or costs."""


class WeightedClassifier(ClassifierMixin, BaseEstimator):
    """Fits `estimator` in place under `costs`, a mapping from label to cost, or None.

    The final step of a pipeline and the estimator of a search are wrapped in turn at fit time,
    so the routing follows any nesting, and any step that a parameter grid substitutes.
    """

    def __init__(self, estimator: Any, costs: dict[Any, float] | None) -> None:
        self.estimator = estimator
        self.costs = costs

    def __getattr__(self, name: str) -> Any:
        if name in DELEGATED_ATTRIBUTES:
            return getattr(self.estimator, name)
        raise AttributeError(name)

    def set_params(self, **params: Any) -> Self:
        """Delegate to `estimator`, so that a parameter grid keeps its names."""
        self.estimator.set_params(**params)
        return self

    def fit(
        self,
        X: Any,
        y: NDArray[Any],
        observation_weight: Floats | None = None,
        groups: Ints | None = None,
        sample_weight: Floats | None = None,
    ) -> Self:
        """Fit with `observation_weight`, which excludes the costs.

        `sample_weight` is ignored: a search passes to `fit` whatever it passes to its scorer.
        """
        self.needs_cost_threshold_ = False
        if isinstance(self.estimator, Pipeline):
            self._fit_pipeline(X, y, observation_weight, groups)
        elif isinstance(self.estimator, BaseSearchCV):
            self._fit_search(X, y, observation_weight, groups)
        else:
            self._fit_final_estimator(X, y, observation_weight, groups)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        if not self.needs_cost_threshold_:
            return self.estimator.predict(X)
        classes = self.estimator.classes_
        expected_costs = self.estimator.predict_proba(X) * self._get_label_costs(classes)
        return classes[expected_costs.argmax(axis=1)]

    def _fit_pipeline(
        self, X: Any, y: NDArray[Any], weight: Floats | None, groups: Ints | None
    ) -> None:
        *transformers, (final_name, final_step) = self.estimator.steps
        self.estimator.steps = [
            *transformers,
            (final_name, WeightedClassifier(final_step, self.costs)),
        ]
        params = {f"{final_name}__observation_weight": weight, f"{final_name}__groups": groups}
        for name, transformer in transformers:
            if weight is not None and has_fit_parameter(transformer, "sample_weight"):
                params[f"{name}__sample_weight"] = weight
        self.estimator.fit(X, y, **params)

    def _fit_search(
        self, X: Any, y: NDArray[Any], weight: Floats | None, groups: Ints | None
    ) -> None:
        """Fit the candidates under the weights and costs, and rank them under the same."""
        search = self.estimator
        params = _get_group_params(search, groups)
        if weight is not None or self.costs is not None:
            search.estimator = WeightedClassifier(search.estimator, self.costs)
            params["observation_weight"] = weight
            params["sample_weight"] = self._compute_row_cost(y, weight)
        search.fit(X, y, **params)

    def _fit_final_estimator(
        self, X: Any, y: NDArray[Any], weight: Floats | None, groups: Ints | None
    ) -> None:
        model = self.estimator
        params = _get_group_params(model, groups)
        if not has_fit_parameter(model, "sample_weight"):
            self._fit_without_sample_weight(X, y, weight, groups)
            return
        if self.costs is not None and getattr(model, "costs", ()) is None:
            # cutline's estimators take costs as their methods do, which is not always as weights.
            model.set_params(costs=self.costs)
        elif self.costs is not None:
            weight = self._compute_row_cost(y, weight)
        if weight is not None:
            params["sample_weight"] = weight
        model.fit(X, y, **params)

    def _fit_without_sample_weight(
        self, X: Any, y: NDArray[Any], weight: Floats | None, groups: Ints | None
    ) -> None:
        """Apply the weights by repeating rows, and the costs by the Bayes threshold."""
        model = self.estimator
        self.needs_cost_threshold_ = self.costs is not None and len(set(self.costs.values())) > 1
        if self.needs_cost_threshold_ and not hasattr(model, "predict_proba"):
            raise UnsupportedEstimatorError(
                f"costs cannot be applied to {type(model).__name__}, which has neither "
                "sample_weight nor predict_proba."
            )
        if weight is not None:
            if not has_integer_weights(weight):
                raise UnsupportedEstimatorError(
                    f"{type(model).__name__} takes no sample_weight, so the weights must be "
                    f"integers with a sum of at most {MAX_EXPANDED_ROWS:,}."
                )
            rows = _repeat_row_indices(weight)
            X = _safe_indexing(X, rows)
            y = y[rows]
            groups = None if groups is None else groups[rows]
        model.fit(X, y, **_get_group_params(model, groups))

    def _compute_row_cost(self, y: NDArray[Any], weight: Floats | None) -> Floats:
        label_costs = self._get_label_costs(y)
        return label_costs if weight is None else label_costs * weight

    def _get_label_costs(self, labels: NDArray[Any]) -> Floats:
        label_costs = np.ones(len(labels))
        for label, cost in (self.costs or {}).items():
            label_costs[labels == label] = cost
        return label_costs


def fit_estimator(estimator: Any, train: Sample) -> Any:
    """Return a clone of `estimator`, fitted under the weights, costs and groups of `train`."""
    weight = None if (train.weight == 1).all() else train.weight
    if weight is not None and _is_expanded(estimator, train):
        train = train.take_rows(_repeat_row_indices(weight))
        weight = None
    costs = dict(zip(train.classes, train.costs, strict=True))
    model = WeightedClassifier(clone(estimator), None if train.costs == UNIT_COSTS else costs)
    labels = np.array(train.classes)[train.class_indices]
    with config_context(enable_metadata_routing=False):
        # An estimator may modify its input.
        return model.fit(train.X.copy(), labels, weight, train.groups)


def find_final_estimator(model: Any) -> Any:
    """Return the innermost estimator: a pipeline's final step, or a search's best estimator."""
    if isinstance(model, WeightedClassifier):
        return find_final_estimator(model.estimator)
    if isinstance(model, Pipeline):
        return find_final_estimator(model[-1])
    if hasattr(model, "best_estimator_"):
        return find_final_estimator(model.best_estimator_)
    return model


def _is_expanded(estimator: Any, train: Sample) -> bool:
    """Whether to repeat rows, which applies frequencies even to steps without `sample_weight`."""
    return (
        train.weight_type == FREQUENCY_WEIGHTS
        and has_integer_weights(train.weight)
        and not has_fit_parameter(estimator, "sample_weight")
    )


def _repeat_row_indices(weight: Floats) -> Ints:
    return np.repeat(np.arange(len(weight)), weight.astype(np.int64))


def _get_group_params(model: Any, groups: Ints | None) -> dict[str, Any]:
    """Return `groups` as a fit parameter if `model.cv` takes them, or without a `cv`, `fit`."""
    if hasattr(model, "cv"):
        get_routing = getattr(model.cv, "get_metadata_routing", None)
        uses_groups = get_routing and get_routing().consumes("split", ["groups"])
    else:
        uses_groups = has_fit_parameter(model, "groups")
    return {"groups": groups} if uses_groups and groups is not None else {}
