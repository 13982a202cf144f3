"""What a fit minimizes and the constraints on its rule, validated once for every method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import OptionError
from cutline.core.evaluation import sum_weights
from cutline.core.formatting import format_list
from cutline.core.sample import Sample, check_two_classes
from cutline.core.validation import check_choice, check_integer

ERRORS = "errors"
YOUDEN = "youden"
OBJECTIVES = (ERRORS, YOUDEN)
MIN_SENSITIVITY = "min_sensitivity"
MIN_SPECIFICITY = "min_specificity"
FORMULATION_OPTIONS = ("objective", MIN_SENSITIVITY, MIN_SPECIFICITY, "signs", "max_features")

# A rate this far below its floor meets it, so that 9 of 10 meets the float 0.9, which exceeds 9/10.
FLOOR_TOLERANCE = Fraction(1, 2**40)

# +1, -1 or 0 for each feature, or by feature name. 0 leaves a coefficient unconstrained.
type Signs = Sequence[int] | Mapping[str, int]


class Floor(NamedTuple):
    """A minimum for the weighted fraction of one class that is classified correctly."""

    option: str  # MIN_SENSITIVITY or MIN_SPECIFICITY
    rate: float

    @property
    def class_index(self) -> int:
        """The class whose errors are capped. The other class's errors are minimized."""
        return 1 if self.option == MIN_SENSITIVITY else 0

    @property
    def metric(self) -> str:
        """The name of the rate: sensitivity or specificity."""
        return self.option.removeprefix("min_")

    def find_capped_rows(self, sample: Sample) -> Bools:
        return sample.positive if self.class_index else ~sample.positive

    def compute_weight_cap(self, sample: Sample) -> Fraction:
        """Return the greatest weight of the capped class that a rule may misclassify."""
        if self.rate == 1:
            return Fraction(0)
        class_weight = sum_weights(sample.weight[self.find_capped_rows(sample)])
        return Fraction(class_weight) * (1 - Fraction(self.rate) + FLOOR_TOLERANCE)

    def compute_cost_cap(self, sample: Sample, unit: float = 1.0) -> int:
        """Return the cap for integer costs that are the weights in multiples of `unit`."""
        return math.floor(self.compute_weight_cap(sample) / Fraction(unit))

    def is_met(self, sample: Sample, is_misclassified: Bools) -> bool:
        missed_weights = sample.weight[is_misclassified & self.find_capped_rows(sample)]
        return sum_weights(missed_weights) <= self.compute_weight_cap(sample)


@dataclass(frozen=True, slots=True)
class Formulation:
    """An objective and constraints. `make_formulation` validates them; this class does not."""

    objective: str = ERRORS
    floor: Floor | None = None
    signs: tuple[int, ...] | None = None  # one for each feature; None if all would be 0
    max_features: int | None = None

    @property
    def minimizes_errors(self) -> bool:
        return self.objective == ERRORS and self.floor is None

    @property
    def has_side_constraints(self) -> bool:
        """Whether some rules on the selected features are infeasible."""
        return self.floor is not None or self.signs is not None

    @property
    def objective_name(self) -> str:
        """The quantity that `compute_objective_value` returns, in words."""
        if self.floor is not None:
            return "false positives" if self.floor.class_index else "false negatives"
        return "1 - Youden's index" if self.objective == YOUDEN else "errors"

    def apply_objective(self, sample: Sample) -> Sample:
        """Return `sample` with class costs under which the least cost is the best Youden index."""
        if self.objective != YOUDEN:
            return sample
        return replace(sample, costs=compute_youden_costs(sample))

    def compute_objective_value(self, sample: Sample, is_misclassified: Bools) -> float:
        """Return what is minimized, for a rule that misclassifies the rows in the mask."""
        if self.floor is not None:
            is_counted = is_misclassified & ~self.floor.find_capped_rows(sample)
            return sum_weights(sample.weight[is_counted])
        cost = sum_weights(self.apply_objective(sample).row_cost[is_misclassified])
        return self.convert_cost(sample, cost)

    def convert_cost(self, sample: Sample, cost: float) -> float:
        """Convert a total cost on `apply_objective(sample)`, or a bound on it, to the objective."""
        if self.objective != YOUDEN:
            return cost
        negative_cost, _ = compute_youden_costs(sample)
        return cost / (negative_cost * sum_weights(sample.weight[~sample.positive]))

    def has_valid_signs(self, coef: Floats) -> bool:
        return self.signs is None or bool((coef * self.signs >= 0).all())

    def take_constraints(self) -> Formulation:
        """Return the formulation that is equivalent to this one on `apply_objective(sample)`."""
        return replace(self, objective=ERRORS)

    def take_columns(self, columns: Sequence[int]) -> Formulation:
        """Return the formulation on a subset of the features, with no limit on their number."""
        signs = () if self.signs is None else tuple(self.signs[column] for column in columns)
        return replace(self, signs=signs if any(signs) else None, max_features=None)

    def to_options(self) -> dict[str, Any]:
        """Return the keywords of `make_formulation` that are not defaults, as JSON values."""
        options: dict[str, Any] = {}
        if self.objective != ERRORS:
            options["objective"] = self.objective
        if self.floor is not None:
            options[self.floor.option] = self.floor.rate
        if self.signs is not None:
            options["signs"] = list(self.signs)
        if self.max_features is not None:
            options["max_features"] = self.max_features
        return options


UNCONSTRAINED = Formulation()


def make_formulation(
    sample: Sample,
    *,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    max_features: int | None = None,
) -> Formulation:
    """Validate the options for `sample`. Raises `OptionError` if they are invalid or conflict."""
    is_default = isinstance(objective, str) and objective == ERRORS
    if is_default and min_sensitivity is min_specificity is signs is max_features is None:
        return UNCONSTRAINED
    rates = {MIN_SENSITIVITY: min_sensitivity, MIN_SPECIFICITY: min_specificity}
    floors = [_check_floor(option, rate) for option, rate in rates.items() if rate is not None]
    formulation = Formulation(
        check_choice("objective", objective, OBJECTIVES),
        floors[0] if floors else None,
        None if signs is None else _check_signs(signs, sample.features),
        None if max_features is None else check_integer("max_features", max_features),
    )
    objective_options = [floor.option for floor in floors]
    if objective != ERRORS:
        objective_options.append("objective")
    if not sample.has_unit_costs:
        objective_options.append("costs")
    _check_single_objective(objective_options)
    for option in formulation.to_options():
        check_two_classes(sample.classes, f"The option {option}")
    return formulation


def extract_formulation(sample: Sample, options: Mapping[str, Any]) -> Formulation:
    """Call `make_formulation` with its keywords among the `options` of a method."""
    keywords = {name: options[name] for name in FORMULATION_OPTIONS if name in options}
    return make_formulation(sample, **keywords)


def compute_youden_costs(sample: Sample) -> tuple[float, float]:
    """Return class costs that are inversely proportional to the class weights.

    Each is the other class's weight, so whole weights give whole costs and an exact search.
    """
    negative_weight = sum_weights(sample.weight[~sample.positive])
    positive_weight = sum_weights(sample.weight[sample.positive])
    if isinstance(negative_weight, int) and isinstance(positive_weight, int):
        divisor = float(math.gcd(negative_weight, positive_weight))
    else:  # a power of two, which rounds nothing and prevents underflow
        divisor = 2.0 ** math.floor(math.log2(min(negative_weight, positive_weight)))
    return positive_weight / divisor, negative_weight / divisor


def _check_floor(option: str, rate: Any) -> Floor:
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 <= float(rate) <= 1:
        raise OptionError(
            f"{option} is {rate!r}; it must be a fraction from 0 to 1, such as 0.9.", option
        )
    return Floor(option, float(rate))


def _check_signs(signs: Any, features: Sequence[str]) -> tuple[int, ...] | None:
    if isinstance(signs, Mapping):
        if unknown := [name for name in signs if name not in features]:
            raise OptionError(
                f"signs names {format_list(unknown)}; the predictors are {format_list(features)}.",
                "signs",
            )
        values = [signs.get(name, 0) for name in features]
    elif np.ndim(np.asarray(signs, object)) == 1 and len(signs) == len(features):
        values = list(signs)
    else:
        raise OptionError(
            f"signs is {signs!r}; it must be a dict by feature name, or have one entry for each "
            f"of the {len(features)} features.",
            "signs",
        )
    for name, value in zip(features, values, strict=True):
        if isinstance(value, bool) or not isinstance(value, Real) or value not in (-1, 0, 1):
            raise OptionError(f"signs has {value!r} for {name!r}; use +1, -1 or 0.", "signs")
    return tuple(map(int, values)) if any(values) else None


def _check_single_objective(options: Sequence[str]) -> None:
    if len(options) > 1:
        first, second, *_ = options
        raise OptionError(
            f"{first} contradicts `{second}`: each sets how false positives are traded against "
            "false negatives. Give only one of them.",
            first,
            second,
        )
