"""Estimators for Shinmura's optimal linear discriminant functions (OLDF)."""

from collections.abc import Mapping
from typing import Any

from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.formulation import ERRORS
from cutline.core.limits import TimeLimit
from cutline.estimators.base import ErrorCountingDiscriminant
from cutline.oldf.options import DEFAULT_BIG_M


class IntegerProgramDiscriminant(ErrorCountingDiscriminant):
    """The parameters of the three models with binary error variables."""

    def __init__(
        self,
        *,
        big_m: float = DEFAULT_BIG_M,
        solver: str = "builtin",
        time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
        node_limit: int | None = None,
        n_jobs: int = ALL_CORES,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.big_m = big_m
        self.solver = solver
        self.time_limit = time_limit
        self.node_limit = node_limit
        self.n_jobs = n_jobs
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_features = max_features
        self.costs = costs


class IPOLDF(IntegerProgramDiscriminant):
    """IP-OLDF: the fewest observations with y (b . x + c) < 0, where c is 1 or -1.

    The model counts an observation on the decision boundary as correct; `errors_` does not.

    Parameters
    ----------
    big_m : float, default=10000
        M in the constraints y f(x) >= -M e. It can restrict the solution only with "highs".
    solver : {"builtin", "highs"}, default="builtin"
        cutline's exact search, or the big-M formulation solved by HiGHS.
    time_limit : float or None, default=60
        Limit in seconds, after which `fit` keeps the best rule found and warns.
    node_limit : int, default=None
        Limit on search nodes. Without a time limit, it gives the same rule on every run.
    n_jobs : int, default=-1
        Number of threads; -1 uses all cores.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    on_plane_ : int or float
        Number of training observations on the decision boundary: |f(x)| <= 1e-6.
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
    >>> model = cutline.IPOLDF().fit(iris.X, iris.positive)
    >>> model.coef_.shape
    (1, 4)
    """

    method = "ip"


class RevisedIPOLDF(IntegerProgramDiscriminant):
    """Revised IP-OLDF: the fewest observations with y f(x) < 1.

    Parameters
    ----------
    big_m : float, default=10000
        M in the constraints y f(x) >= 1 - M e. It can restrict the solution only with "highs".
    solver : {"builtin", "highs"}, default="builtin"
        cutline's exact search, or the big-M formulation solved by HiGHS.
    time_limit : float or None, default=60
        Limit in seconds, after which `fit` keeps the best rule found and warns.
    node_limit : int, default=None
        Limit on search nodes. Without a time limit, it gives the same rule on every run.
    n_jobs : int, default=-1
        Number of threads; -1 uses all cores.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    on_plane_ : int or float
        Number of training observations on the decision boundary: |f(x)| <= 1e-6.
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
    >>> model = cutline.RevisedIPOLDF().fit(iris.X, iris.positive)
    >>> model.errors_
    1
    """

    method = "revised-ip"


class RevisedIPLPOLDF(IntegerProgramDiscriminant):
    """Revised IPLP-OLDF: Revised IP-OLDF, restricted by the solution of Revised LP-OLDF.

    Observations without loss in the LP must remain correct, so it can miss the minimum.

    Parameters
    ----------
    big_m : float, default=10000
        M in the constraints y f(x) >= 1 - M e. It can restrict the solution only with "highs".
    solver : {"builtin", "highs"}, default="builtin"
        cutline's exact search, or the big-M formulation solved by HiGHS.
    time_limit : float or None, default=60
        Limit in seconds, after which `fit` keeps the best rule found and warns.
    node_limit : int, default=None
        Limit on search nodes. Without a time limit, it gives the same rule on every run.
    n_jobs : int, default=-1
        Number of threads; -1 uses all cores.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    on_plane_ : int or float
        Number of training observations on the decision boundary: |f(x)| <= 1e-6.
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
    >>> model = cutline.RevisedIPLPOLDF().fit(iris.X, iris.positive)
    >>> model.errors_
    1
    """

    method = "revised-iplp"


class RevisedLPOLDF(ErrorCountingDiscriminant):
    """Revised LP-OLDF: the minimum sum of the violations of y f(x) >= 1.

    Parameters
    ----------
    big_m : float, default=10000
        M in the constraints y f(x) >= 1 - M e. It only scales the objective.
    solver : {"builtin", "highs"}, default="builtin"
        cutline's simplex method, or HiGHS.
    time_limit : float or None, default=60
        Limit in seconds, after which `fit` keeps the best rule found and warns.
    objective : {"errors", "youden"}, default="errors"
        "youden" gives the two classes equal total costs, as Youden's index does.
    min_sensitivity, min_specificity : float, default=None
        Move the threshold so that out-of-fold and training scores reach this rate.
    max_features : int, default=None
        Use at most this many features, chosen by forward selection on Wilks' lambda.
    costs : dict, default=None
        Maps a label to the cost of misclassifying one of its observations, by default 1.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features)
        Coefficients, in the units of `X`.
    intercept_ : ndarray of shape (1,)
        Constant term of the score.
    rule_ : LinearRule
        The fitted rule.
    errors_ : int or float
        Exact number of training errors, or their total cost with weights or costs.
    on_plane_ : int or float
        Number of training observations on the decision boundary: |f(x)| <= 1e-6.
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
    >>> model = cutline.RevisedLPOLDF().fit(iris.X, iris.positive)
    >>> model.errors_
    2
    """

    method = "revised-lp"

    def __init__(
        self,
        *,
        big_m: float = DEFAULT_BIG_M,
        solver: str = "builtin",
        time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
        objective: str = ERRORS,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_features: int | None = None,
        costs: Mapping[Any, float] | None = None,
    ) -> None:
        self.big_m = big_m
        self.solver = solver
        self.time_limit = time_limit
        self.objective = objective
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_features = max_features
        self.costs = costs
