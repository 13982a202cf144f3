"""The estimator for the minimum number of misclassifications (MNM)."""

from collections.abc import Mapping
from typing import Any

from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.fit import Fit
from cutline.core.formatting import format_number
from cutline.core.formulation import ERRORS, Signs
from cutline.core.limits import TimeLimit
from cutline.core.sample import Sample
from cutline.core.solution import Solution
from cutline.estimators.base import ErrorCountingDiscriminant
from cutline.methods import MNM


class MinErrorDiscriminant(ErrorCountingDiscriminant):
    """The linear rule with the minimum number of misclassifications, with proof.

    With more than two classes, it is the vote of the proven rule of each pair. `lower_bound_`
    then holds for every rule that predicts by the largest of one linear function per class.

    Parameters
    ----------
    objective : {"errors", "youden"}, default="errors"
        Minimize the errors, or maximize sensitivity + specificity - 1.
    min_sensitivity : float, default=None
        Minimize the false positives subject to this training sensitivity, from 0 to 1.
    min_specificity : float, default=None
        Minimize the false negatives subject to this training specificity.
    signs : sequence or dict, default=None
        +1, -1 or 0 for each feature, or by feature name. A coefficient has that sign or is 0; an
        entry of 0 leaves it free.
    max_features : int, default=None
        Use the best subset of at most this many features. The other coefficients are 0, and
        `lower_bound_` holds for every subset of this size.
    time_limit : float, "auto" or None, default=60
        Limit in seconds, after which `fit` keeps the best rule found and warns. "auto" stops
        sooner if a proof is out of reach, as in `solve`.
    node_limit : int, default=None
        Limit on search nodes. Without a time limit, it gives the same rule on every run.
    n_jobs : int, default=-1
        Number of threads; -1 uses all cores.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_pairs, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,) or (n_pairs,)
        Constant term of the score.
    rule_ : LinearRule or PairwiseRule
        The fitted rule.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    on_plane_ : int or float
        Number of training observations on the decision boundary: |f(x)| <= 1e-6.
    objective_value_ : int or float
        What was minimized: `errors_` by default, the false positives or false negatives under a
        floor, or 1 minus Youden's index.
    lower_bound_ : int or float
        No linear rule that meets the constraints has a lower `objective_value_`.
    optimal_ : bool
        Whether `objective_value_` equals `lower_bound_`. If a limit prevents that, `fit` warns.
    solution_ : Solution
        The result, as `cutline.solve` returns it.
    classes_ : ndarray of shape (n_classes,)
        Sorted labels. A positive score predicts the second.
    notes_ : tuple of str
        Messages about the fit, such as which features were excluded.
    details_ : dict
        Results specific to the method.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> import cutline
    >>> iris = cutline.paper_table("iris")
    >>> model = cutline.MinErrorDiscriminant().fit(iris.X, iris.positive)
    >>> model.errors_, model.optimal_
    (1, True)
    """

    method = MNM

    objective_value_: float
    lower_bound_: float
    optimal_: bool
    solution_: Solution

    def __init__(
        self,
        *,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        signs: Signs | None = None,
        max_features: int | None = None,
        time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
        node_limit: int | None = None,
        n_jobs: int = ALL_CORES,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.signs = signs
        self.max_features = max_features
        self.time_limit = time_limit
        self.node_limit = node_limit
        self.n_jobs = n_jobs
        self.costs = costs

    def _set_fitted_attributes(self, fit: Fit, sample: Sample) -> None:
        super()._set_fitted_attributes(fit, sample)
        assert fit.solution is not None
        self.solution_ = fit.solution
        self.objective_value_ = fit.solution.objective_value
        self.lower_bound_ = fit.solution.lower_bound
        self.optimal_ = fit.solution.optimal

    def _format_convergence_message(self, fit: Fit) -> str:
        formulation = self.solution_.formulation
        if not formulation.minimizes_errors:
            return (
                f"The minimum is not proven ({self.solution_.status}): the objective, "
                f"{formulation.objective_name}, is {format_number(self.objective_value_)}, and no "
                f"rule has less than {format_number(self.lower_bound_)}."
            )
        return (
            f"The minimum is not proven ({self.solution_.status}): the rule has "
            f"{format_number(self.errors_)} errors, and no rule has fewer than "
            f"{format_number(self.lower_bound_)}."
        )
