"""The registry of methods: each one's name, fitting function and capabilities."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from inspect import signature
from pkgutil import resolve_name
from typing import Any, NamedTuple

from cutline.core.errors import InputError
from cutline.core.fit import Fit
from cutline.core.formulation import ERRORS, FORMULATION_OPTIONS
from cutline.core.sample import Sample, check_two_classes

JOINT = "joint"  # the fitting function takes all classes at once
PAIRWISE = "pairwise"  # one linear rule for each pair of classes, and a vote
# Every method takes these. Where its own function does not, `fit_adapted` applies them around it.
ADAPTABLE_OPTIONS = frozenset(FORMULATION_OPTIONS) - {"signs"}
_ADAPTER = "cutline.studies.adapted_fit:fit_adapted"


class Method(NamedTuple):
    """A method's declaration. Functions are "module:name" references, imported on first use."""

    title: str
    # Takes a Sample and keyword options, and returns a Fit.
    fit_function: str
    # Fits a stack of unweighted samples that share their labels, in one call.
    batch_fit_function: str | None = None
    # Takes the place of `fit_function` under `max_features`, and proves the best subset.
    subset_fit_function: str | None = None
    # Returns a Solution whose lower bound holds for all linear rules, and can be certified.
    is_exact: bool = False
    # Scores are log odds, so posterior probabilities follow from them.
    has_posteriors: bool = False
    # May call compiled kernels. The command imports Numba only for such methods.
    uses_kernels: bool = True
    # How it takes more than two classes: JOINT, PAIRWISE, or None if it needs two.
    multiclass: str | None = PAIRWISE


MNM = "mnm"
FISHER = "fisher"
QDA = "qda"
LOGISTIC = "logistic"
SVM = "svm"
FILTER = "filter"
MCD = "mcd"
SMOOTH = "smooth"
SCORECARD = "scorecard"

METHODS = {
    MNM: Method(
        "Minimum misclassification (MNM)",
        "cutline.exact.solve:fit_mnm",
        subset_fit_function="cutline.feature_selection.max_features:fit_max_features",
        is_exact=True,
    ),
    "ip": Method("IP-OLDF", "cutline.oldf.ip:fit_ip"),
    "revised-ip": Method("Revised IP-OLDF", "cutline.oldf.revised_ip:fit_revised_ip"),
    "revised-lp": Method("Revised LP-OLDF", "cutline.oldf.revised_lp:fit_revised_lp"),
    "revised-iplp": Method("Revised IPLP-OLDF", "cutline.oldf.revised_iplp:fit_revised_iplp"),
    FISHER: Method(
        "Fisher's linear discriminant (LDA)",
        "cutline.classical.fisher:fit_fisher",
        batch_fit_function="cutline.classical.fisher:fit_fisher_batch",
        uses_kernels=False,
        has_posteriors=True,
        multiclass=JOINT,
    ),
    QDA: Method(
        "Quadratic discriminant (QDA)",
        "cutline.classical.qda:fit_qda",
        has_posteriors=True,
        multiclass=JOINT,
        uses_kernels=False,
    ),
    LOGISTIC: Method(
        "Logistic regression",
        "cutline.classical.logistic:fit_logistic",
        has_posteriors=True,
        multiclass=JOINT,
    ),
    SVM: Method("Support vector machine", "cutline.classical.svm:fit_svm"),
    FILTER: Method(
        "Okwonu's filter rule",
        "cutline.classical.robust.filter:fit_filter",
        batch_fit_function="cutline.classical.robust.filter:fit_filter_batch",
        uses_kernels=False,
        has_posteriors=True,
        multiclass=JOINT,
    ),
    MCD: Method(
        "MCD rule", "cutline.classical.robust.mcd:fit_mcd", has_posteriors=True, multiclass=JOINT
    ),
    SMOOTH: Method("Smoothed 0-1 loss", "cutline.smooth.fit:fit_smooth"),
    SCORECARD: Method("Scorecard", "cutline.scorecard.fit:fit_scorecard", multiclass=None),
}


def get_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


def list_formulation_options(options: Mapping[str, Any]) -> list[str]:
    """Return the names of the objective and the constraints in `options` that are not defaults."""
    return [
        name
        for name in FORMULATION_OPTIONS
        if (value := options.get(name)) is not None
        and not (isinstance(value, str) and value == ERRORS)
    ]


@cache
def get_fit_function(name: str) -> Callable[..., Fit]:
    """Return the method's fitting function, which takes all of `get_option_names`."""
    method = get_method(name)
    fit_function = _get_multiclass_fit_function(name)
    adapted_names = ADAPTABLE_OPTIONS - _get_own_option_names(name)

    def fit_formulation(sample: Sample, **options: Any) -> Fit:
        requested = list_formulation_options(options)
        for option in adapted_names.difference(requested):
            options.pop(option, None)
        for option in requested:
            check_two_classes(sample.classes, f"The option {option}")
        if adapted_names.isdisjoint(requested):
            return fit_function(sample, **options)
        if method.subset_fit_function:
            return resolve_name(method.subset_fit_function)(fit_function, sample, **options)
        return resolve_name(_ADAPTER)(fit_function, adapted_names, sample, **options)

    return fit_formulation


def _get_multiclass_fit_function(name: str) -> Callable[..., Fit]:
    """Return the method's fitting function, for any number of classes that it can take."""
    method = get_method(name)
    fit_function = resolve_name(method.fit_function)
    if method.multiclass == JOINT:
        return fit_function

    @wraps(fit_function)
    def fit_any_classes(sample: Sample, **options: Any) -> Fit:
        if sample.is_binary:
            return fit_function(sample, **options)
        if method.multiclass is None:
            check_two_classes(sample.classes, f"The method {name}")
        from cutline.pairwise.fitting import fit_pairwise

        return fit_pairwise(fit_function, sample, **options)

    return fit_any_classes


@cache
def get_option_names(name: str) -> frozenset[str]:
    """Return the names of the keyword options that a method takes."""
    return _get_own_option_names(name) | ADAPTABLE_OPTIONS


def _get_own_option_names(name: str) -> frozenset[str]:
    return frozenset(list(signature(resolve_name(get_method(name).fit_function)).parameters)[1:])


def format_method_legend(names: Iterable[str]) -> str:
    """Return a sentence that expands the method names in `names`, to append to a note."""
    entries = [f"{name} = {METHODS[name].title}" for name in names if name in METHODS]
    return f" Methods: {'; '.join(entries)}." if entries else ""
