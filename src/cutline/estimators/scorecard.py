"""The estimator for optimal scorecards."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from cutline.certificates.scorecard.writer import write_scorecard_certificate
from cutline.core.arrays import Ints
from cutline.core.defaults import (
    ALL_CORES,
    DEFAULT_MAX_CONDITIONS,
    DEFAULT_MAX_POINTS,
    DEFAULT_TIME_LIMIT,
)
from cutline.core.encoding import FeatureEncoding
from cutline.core.errors import InputError
from cutline.core.fit import Fit
from cutline.core.formatting import format_list, format_number
from cutline.core.formulation import ERRORS, Signs
from cutline.core.sample import Sample
from cutline.core.scorecard import Condition, ScorecardItem, ScorecardRule
from cutline.core.scorecard_solution import ScorecardSolution
from cutline.core.scorecard_text import format_card
from cutline.estimators.base import ErrorCountingDiscriminant
from cutline.methods import SCORECARD
from cutline.metrics.total_risks import TotalRisk, compute_total_risks
from cutline.runtime.files import PathName
from cutline.scorecard.options import FeatureKeys, Thresholds


class ScorecardDiscriminant(ErrorCountingDiscriminant):
    """Integer points for a few yes/no conditions, with the fewest errors, proven.

    Among the cards with the fewest errors it returns one with the fewest conditions, and among
    those, one with the smallest sum of points. `X` may contain NaN, which meets no condition except
    "is missing".

    Parameters
    ----------
    max_features : int, default=5
        The maximum number of conditions, up to 12. Several may test the same feature.
    max_points : int, default=5
        The maximum points of one condition, up to 100. 1 gives an "M of N" checklist.
    thresholds : int or dict, default=None
        The candidate thresholds of the features that are not 0/1. An int is a number of quantiles
        for each feature, moved to round numbers. A dict maps a feature's index or name to a list.
        By default, and for a feature that the dict omits, forward selection keeps the most useful
        of the rounded deciles.
    include, exclude : list of int or str, default=None
        Features that the card must, or must not, test. The name `site` stands for all indicators
        named `site=...`.
    select_size : bool, default=False
        Choose the number of conditions, up to `max_features`, by 5-fold cross-validation.
    objective : {"errors", "youden"}, default="errors"
        Minimize the errors, or maximize sensitivity + specificity - 1.
    min_sensitivity, min_specificity : float, default=None
        Minimize the errors in the other class, subject to this rate on the training data.
    signs : sequence or dict, default=None
        +1 if the total may only rise with a feature, -1 if it may only fall, and 0 for either.
    time_limit : float or None, default=60
        Limit in seconds, after which `fit` keeps the best card found and warns.
    node_limit : int, default=None
        Limit on the sets of conditions examined. It gives the same card on every run.
    n_jobs : int, default=-1
        Number of threads; -1 uses all cores. A proven card does not depend on it.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    items_ : list of ScorecardItem
        Each has `feature` (a column index), `operator` (">", "<=", "==" or "is missing"), `value`
        and `points`.
    threshold_ : int
        A total of at least this predicts `classes_[1]`.
    rule_ : ScorecardRule
        The items and the threshold.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    objective_value_ : int or float
        What was minimized. By default it equals `errors_`.
    lower_bound_ : int or float
        No card on `candidates_` within the limits and constraints has a lower objective value.
    optimal_ : bool
        Whether `lower_bound_` equals `objective_value_`.
    candidates_ : list of Condition
        The conditions for which `lower_bound_` holds.
    solution_ : ScorecardSolution
        Its `by_size` maps each size to the best card of at most that many conditions.
    risks_ : list of TotalRisk
        For each total in the training data: `total`, `observations`, `positives`, the observed
        `risk` with its 95% `interval`, and the calibrated `probability`.
    classes_ : ndarray of shape (2,)
        Sorted labels.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> import cutline
    >>> X = [[35, 0], [45, 1], [55, 0], [65, 0], [75, 1], [85, 1]]
    >>> model = cutline.ScorecardDiscriminant().fit(X, [0, 0, 0, 1, 1, 1])
    >>> model.items_, model.threshold_
    ([ScorecardItem(feature=0, operator='>', value=60.0, points=1)], 1)
    """

    method = SCORECARD
    allows_nan = True

    rule_: ScorecardRule
    items_: list[ScorecardItem]
    threshold_: int
    objective_value_: float
    lower_bound_: float
    optimal_: bool
    candidates_: list[Condition]
    solution_: ScorecardSolution
    risks_: list[TotalRisk]

    def __init__(
        self,
        max_features: int = DEFAULT_MAX_CONDITIONS,
        max_points: int = DEFAULT_MAX_POINTS,
        time_limit: float | None = DEFAULT_TIME_LIMIT,
        *,
        thresholds: Thresholds | None = None,
        include: FeatureKeys | None = None,
        exclude: FeatureKeys | None = None,
        select_size: bool = False,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        signs: Signs | None = None,
        node_limit: int | None = None,
        n_jobs: int = ALL_CORES,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.max_features = max_features
        self.max_points = max_points
        self.time_limit = time_limit
        self.thresholds = thresholds
        self.include = include
        self.exclude = exclude
        self.select_size = select_size
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.signs = signs
        self.node_limit = node_limit
        self.n_jobs = n_jobs
        self.costs = costs

    def compute_totals(self, X: ArrayLike) -> Ints:
        """Add up the points of each observation.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Values of the features seen during `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            A total of at least `threshold_` predicts `classes_[1]`.
        """
        values = self._check_features(X)
        return self.rule_.compute_totals(values)

    def format_card(self) -> str:
        """Return the card as text: each condition with its points, and the threshold."""
        encoding = FeatureEncoding.from_numeric_columns(self._feature_names)
        return "\n".join(format_card(self.rule_, self.classes_.tolist(), encoding))

    def write_certificate(
        self, path: PathName, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> None:
        """Write a certificate of `lower_bound_`, which `cutline.verify` checks independently.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing file is replaced only if it is a certificate.
        X : array-like of shape (n_samples, n_features)
            The training data, which the estimator does not store.
        y : array-like of shape (n_samples,)
            The training labels.
        sample_weight : array-like of shape (n_samples,), default=None
            The training weights.

        Raises
        ------
        InputError
            If the data are not those passed to `fit`, or `path` cannot be written.
        """
        sample = self._check_training_sample("write_certificate", X, y, sample_weight)
        write_scorecard_certificate(path, sample, self.solution_)

    def _fit_sample(self, sample: Sample) -> Fit:
        if not sample.is_binary:
            raise InputError(
                "Only binary classification is supported. A scorecard needs two classes, but y has "
                f"{len(sample.classes):,}: {format_list(sample.classes)}. Pass the rows of two "
                f"classes, or set one against the rest, as in y == {sample.classes[-1]!r}."
            )
        return super()._fit_sample(sample)

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        solution = fit.scorecard
        calibration = self.calibration_
        assert solution is not None
        assert calibration is not None
        self.solution_ = solution
        self.items_ = list(solution.rule.items)
        self.threshold_ = solution.rule.threshold
        self.objective_value_ = solution.objective_value
        self.lower_bound_ = solution.lower_bound
        self.optimal_ = solution.optimal
        self.candidates_ = list(solution.candidates)
        self.risks_ = compute_total_risks(solution.rule, sample, calibration)
        self._feature_names = sample.features

    def _format_convergence_message(self, fit: Fit) -> str:
        objective_name = self.solution_.formulation.objective_name
        return (
            f"The minimum is not proven ({self.solution_.status}; {objective_name}: "
            f"{format_number(self.objective_value_)}): no card has less than "
            f"{format_number(self.lower_bound_)}."
        )
