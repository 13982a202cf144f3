"""The result of `stepwise`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cutline.classical.inference.result import to_json_value
from cutline.core.display import Reported

FORCED = "forced"
ENTERED = "entered"
REMOVED = "removed"


class Step(NamedTuple):
    """One change of the model. F and p test the predictor, given the model's other predictors."""

    action: str  # FORCED, ENTERED or REMOVED
    predictor: str
    wilks_lambda: float  # of the model after the step
    F: float
    df1: int
    df2: float
    p: float


@dataclass(frozen=True, slots=True, repr=False)
class Stepwise(Reported):
    """The predictors that stepwise selection chose, and how.

    Attributes
    ----------
    predictors : list of str
        Their names, in the order of the columns.
    columns : list of int
        Their column indices in `X`.
    steps : list of Step
        Each has `action`, `predictor`, `wilks_lambda`, `F`, `df1`, `df2` and `p`.
    """

    predictors: list[str]
    columns: list[int]
    candidate_count: int
    p_enter: float
    p_remove: float
    steps: list[Step]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `fit --json` prints under `selection`."""
        return {
            "predictors": self.predictors,
            "candidate_count": self.candidate_count,
            "p_enter": self.p_enter,
            "p_remove": self.p_remove,
            "steps": [
                dict(zip(Step._fields, to_json_value(step), strict=True)) for step in self.steps
            ],
        }
