"""Wording that the reports and plots of several studies share."""

from cutline.core.sample import UNIT_COSTS
from cutline.studies.validation.result import Validation
from cutline.studies.validation.splits import BOOTSTRAP_SCHEMES, HOLDOUT


def format_rate_name(costs: tuple[float, ...]) -> str:
    return "error rate" if len(set(costs)) == 1 else "weighted error rate"


def format_estimate_name(validation: Validation) -> str:
    """Return the adjective for the test error of the validation's scheme."""
    if validation.scheme in BOOTSTRAP_SCHEMES:
        return "out-of-bag"
    return "test" if validation.scheme == HOLDOUT else "cross-validated"


def format_objective(costs: tuple[float, ...]) -> str:
    return "fewest training errors" if costs == UNIT_COSTS else "lowest cost of training errors"
