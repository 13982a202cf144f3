"""A rule in a file. Every later release must read each version that docs/formats.md describes.

To store further information, add a field to `SavedRule` and an entry to `OPTIONAL_KEYS`. To store
another kind of rule, see `rule_json`. Neither changes the format's version.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Floats
from cutline.core.calibration import Calibration, convert_to_probabilities
from cutline.core.columns.frames import encode_frame, is_frame
from cutline.core.display import Displayed
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.encoding_json import (
    JsonObject,
    get_value,
    is_finite_number,
    read_encoding,
    write_encoding,
)
from cutline.core.errors import InputError
from cutline.core.rule import MulticlassQuadraticRule, QuadraticRule, Rule, find_predicted_classes
from cutline.core.rule_json import RuleShape, read_rule, write_rule
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_text import drop_unused_predictors
from cutline.core.solution import Solution
from cutline.core.statistics.priors import compute_posteriors
from cutline.runtime.files import RULE_FORMAT, PathName, check_replaceable, write_text

FORMAT_NAME = "cutline-rule"
FORMAT_VERSION = 2
MAX_FILE_BYTES = 256 * 2**20  # a quadratic rule of 2,000 features is smaller
SOLUTION_METHOD = "mnm"  # the method that a `Solution` is saved under
NO_CALIBRATION_MESSAGE = (
    "The rule has no stored calibration, so it gives no probabilities. A rule for two classes has "
    "one if it is saved from an estimator or by `cutline fit --save`; with more classes, the "
    "method must also have posterior probabilities, which a vote lacks, and so does a logistic "
    "regression on separated classes."
)


@dataclass(frozen=True, slots=True, eq=False)
class SavedRule(Displayed):
    """A rule with the schema that is needed to apply it to another table.

    Attributes
    ----------
    rule : LinearRule, QuadraticRule, ScorecardRule, or a rule for more than two classes
        The fitted parameters.
    classes : tuple
        The class labels. With two, a positive score predicts the second.
    method : str or None
        The name of the method that fitted the rule.
    coding : FeatureEncoding
        Each predictor's type, number format, unit, levels and missing-value codes.
        `coding.features` names the features in the order of the coefficients.
    target : str or None
        The name of the column of class labels.
    training : dict
        Results on the training data. They are never used for scoring.
    version : int
        The format version of the file that the rule was loaded from.
    calibration : Calibration or None
        The `slope` and `intercept` that turn a score into the log odds of the second class.
    posterior_costs : sequence of float or None
        For more than two classes whose scores are log posteriors plus log costs, those costs.

    Examples
    --------
    >>> saved = cutline.load_rule("dose.json")
    >>> saved.predict(pandas.DataFrame({"dose": [0, 9]})).tolist()
    ['low', 'high']
    """

    rule: Rule
    classes: tuple[Any, ...]
    method: str | None
    coding: FeatureEncoding
    target: str | None = None
    training: dict[str, Any] = field(default_factory=dict)
    version: int = FORMAT_VERSION
    calibration: Calibration | None = None
    posterior_costs: Sequence[float] | None = None

    def select_required_predictors(self) -> SavedRule:
        """Return the rule for scoring a table. A scorecard needs only the predictors it tests."""
        if not isinstance(self.rule, ScorecardRule):
            return self
        rule, encoding = drop_unused_predictors(self.rule, self.coding)
        return replace(self, rule=rule, coding=encoding)

    def encode_features(self, X: Any) -> Floats:
        """Return the feature matrix of `X`, which is as in `decision_function`."""
        if is_frame(X):
            return encode_frame(X, self.coding)
        return _check_features(X, self.coding)

    def decision_function(self, X: Any) -> Floats:
        """Compute the score of each observation.

        Parameters
        ----------
        X : DataFrame, pyarrow.Table or array-like of shape (n_samples, n_features)
            A table's columns are matched by name, and encoded as `cutline predict` encodes them.
            An array holds the features in the order of `coding.features`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)

        Raises
        ------
        InputError
            If a column is absent, or a value is missing, is an unseen level, or contradicts the
            column's unit.
        """
        saved = self.select_required_predictors() if is_frame(X) else self
        return saved.rule.scores(saved.encode_features(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each observation in `X`, which is as in `decision_function`."""
        has_mixed_types = len({isinstance(label, str) for label in self.classes}) > 1
        labels = np.array(self.classes, object if has_mixed_types else None)
        return labels[find_predicted_classes(self.decision_function(X))]

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class, whatever the misclassification costs were.

        Parameters
        ----------
        X : DataFrame, pyarrow.Table or array-like of shape (n_samples, n_features)
            As in `decision_function`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes`. `predict` need not give the more probable class.

        Raises
        ------
        InputError
            If the rule has neither `calibration` nor `posterior_costs`, or `X` is invalid.
        """
        if self.posterior_costs is not None:
            return compute_posteriors(self.decision_function(X), tuple(self.posterior_costs))
        if self.calibration is None:
            raise InputError(NO_CALIBRATION_MESSAGE)
        log_odds = self.calibration.compute_log_odds(self.decision_function(X))
        return convert_to_probabilities(np.column_stack([-log_odds, log_odds]))


class OptionalKey(NamedTuple):
    """A top-level key, stored in the `SavedRule` field of the same name."""

    name: str
    json_type: type
    read: Callable[[Any], Any] = lambda value: value  # raises InputError on an invalid value
    write: Callable[[Any], Any] = lambda value: value


def _read_calibration(content: JsonObject) -> Calibration:
    slope = content.get("slope")
    intercept = content.get("intercept")
    if not (is_finite_number(slope) and is_finite_number(intercept)):
        raise InputError("'calibration' must have a finite 'slope' and 'intercept'.")
    return Calibration(float(content["slope"]), float(content["intercept"]))


def _read_posterior_costs(costs: list[Any]) -> list[float]:
    if not all(is_finite_number(cost) and cost > 0 for cost in costs):
        raise InputError("'posterior_costs' must list positive numbers.")
    return list(map(float, costs))


OPTIONAL_KEYS = (
    OptionalKey("method", str),
    OptionalKey("target", str),
    OptionalKey("training", dict),
    OptionalKey("calibration", dict, _read_calibration, asdict),
    OptionalKey("posterior_costs", list, _read_posterior_costs, list),
)


def save_rule(model: Any, path: PathName, *, features: Sequence[str] | None = None) -> None:
    """Save a rule in the format that `load_rule` and `cutline predict` read.

    Parameters
    ----------
    model : fitted cutline estimator, Solution or SavedRule
        The rule to save.
    path : str or path-like
        The JSON file to write. An existing file is replaced only if it is a saved rule.
    features : sequence of str, optional
        The column names of a model that was fitted on an array. Default: x1, x2, ...

    Raises
    ------
    InputError
        If `model` is not fitted, or `path` is unwritable or holds another kind of file.

    Examples
    --------
    >>> solution = cutline.solve([[1], [2], [6], [7]], ["low", "low", "high", "high"])
    >>> cutline.save_rule(solution, "dose.json", features=["dose"])
    """
    saved = model if isinstance(model, SavedRule) else convert_to_saved_rule(model, features)
    content = _write_content(saved)
    try:
        _read_content(content)
    except InputError as error:
        raise InputError(f"The rule cannot be saved: {error}") from None
    check_replaceable(path, RULE_FORMAT)
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def load_rule(path: PathName) -> SavedRule:
    """Load a rule written by `save_rule` or `cutline fit --save`, in any format version.

    Parameters
    ----------
    path : str or path-like
        JSON file in the saved-rule format. Loading it runs no code.

    Returns
    -------
    SavedRule
        Its `predict` matches a DataFrame's columns by name.

    Raises
    ------
    InputError
        If the file is unreadable or damaged, or has a later format version.

    Examples
    --------
    >>> cutline.load_rule("dose.json").predict([[0], [9]]).tolist()
    ['low', 'high']
    """
    content = _load_json(path)
    if not isinstance(content, dict) or content.get("format") != FORMAT_NAME:
        raise InputError(f"{path} is not a saved rule. Create one with `cutline fit --save`.")
    version = content.get("version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is in version {version} of the rule format, and this cutline reads up to "
            f"version {FORMAT_VERSION}. Upgrade cutline."
        )
    try:
        return _read_content(content)
    except InputError as error:
        raise InputError(f"The rule file {path} is damaged: {error}") from None


def get_feature_count(rule: Rule) -> int:
    """For a scorecard, which ignores further features, return the fewest that it needs."""
    if isinstance(rule, ScorecardRule):
        return max((item.feature + 1 for item in rule.items), default=0)
    if isinstance(rule, QuadraticRule | MulticlassQuadraticRule):
        return rule.means.shape[-1]
    return rule.coef.shape[-1]


def convert_rule_to_dict(rule: Rule) -> JsonObject:
    return write_rule(rule)


def _load_json(path: PathName) -> Any:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is not a saved rule: it is over {MAX_FILE_BYTES >> 20} MB.")
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a saved rule, or is damaged: it is not JSON ({error})."
        ) from None


def _write_content(saved: SavedRule) -> JsonObject:
    content = {
        "format": FORMAT_NAME,  # first, so that `check_replaceable` recognizes the file
        "version": saved.version,
        "classes": [np.asarray(label).item() for label in saved.classes],
        **write_encoding(saved.coding),
        "rule": write_rule(saved.rule),
    }
    for key in OPTIONAL_KEYS:
        value = getattr(saved, key.name)
        content[key.name] = None if value is None else key.write(value)
    return content


def _read_content(content: JsonObject) -> SavedRule:
    """Read any version: version 1 is version 2 without the keys that describe the schema."""
    if type(content.get("version")) is not int or content["version"] < 1:
        raise InputError("'version' must be a positive integer.")
    classes = _read_classes(content.get("classes"))
    optional_fields: dict[str, Any] = {"method": None}
    for key in OPTIONAL_KEYS:
        if (value := get_value(content, key.name, key.json_type)) is not None:
            optional_fields[key.name] = key.read(value)
    if len(classes) > 2 and "calibration" in optional_fields:
        raise InputError("'calibration' applies only to a rule for two classes.")
    if "posterior_costs" in optional_fields and not 2 < len(classes) == len(
        optional_fields["posterior_costs"]
    ):
        raise InputError("'posterior_costs' must have an entry for each of more than two classes.")
    encoding = read_encoding(content)
    rule = read_rule(content.get("rule"), RuleShape(len(encoding.features), len(classes)))
    return SavedRule(
        rule=rule, classes=classes, coding=encoding, version=content["version"], **optional_fields
    )


def _read_classes(labels: Any) -> tuple[Any, ...]:
    is_label_list = isinstance(labels, list) and all(
        isinstance(label, str | int) or is_finite_number(label) for label in labels
    )
    if not is_label_list or not 2 <= len(labels) == len(set(labels)):
        raise InputError("'classes' must list different strings, numbers or booleans.")
    return tuple(labels)


def convert_to_saved_rule(model: Any, features: Sequence[str] | None) -> SavedRule:
    if isinstance(model, Solution):
        rule, classes, method = model.rule, model.classes, SOLUTION_METHOD
    elif hasattr(model, "rule_"):
        rule, classes, method = model.rule_, model.classes_, model.method
    else:
        raise InputError(
            f"model is {model!r}; it must be a Solution or a fitted cutline estimator."
        )
    if features is None:
        feature_count = getattr(model, "n_features_in_", None) or get_feature_count(rule)
        default_names = [f"x{index + 1}" for index in range(feature_count)]
        features = list(getattr(model, "feature_names_in_", default_names))
    allows_missing = isinstance(rule, ScorecardRule)
    predictors = [Predictor(str(name), allows_missing=allows_missing) for name in features]
    encoding = FeatureEncoding(tuple(predictors))
    return SavedRule(
        rule,
        tuple(classes),
        method,
        encoding,
        calibration=getattr(model, "calibration_", None),
        posterior_costs=getattr(model, "posterior_costs_", None),
    )


def _check_features(X: Any, encoding: FeatureEncoding) -> Floats:
    features = encoding.features
    try:
        values = np.asarray(X, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of numbers: {error}.") from None
    if values.shape[1:] != (len(features),):
        raise InputError(f"X must have {len(features)} columns, but has shape {values.shape}.")
    allows_missing = [predictor.allows_missing for predictor, _ in encoding.list_feature_sources()]
    is_valid = np.isfinite(values) | (np.isnan(values) & allows_missing)
    if not is_valid.all():
        row, column = np.argwhere(~is_valid)[0]
        raise InputError(f"X has no finite {features[column]!r} at row index {row}.")
    return values
