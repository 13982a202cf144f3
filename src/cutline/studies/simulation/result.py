"""The result of `simulate`."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from cutline.core.display import Reported
from cutline.core.results import ResultTable
from cutline.studies.fit_status import FitStatusCounts
from cutline.studies.result_tables import make_table

# Whether the test set is clean, and its name in reports.
TEST_SETS = {True: "clean", False: "contaminated"}


class Estimate(NamedTuple):
    mean: float
    standard_error: float


@dataclass(frozen=True, slots=True)
class Condition:
    """One method in one setting. Each `_se` field is a Monte Carlo standard error.

    Attributes
    ----------
    rows, columns, distance
        The design; `rows` counts the observations in each class.
    contamination, rate
        The kind of outliers, and their fraction.
    optimal : float
        The Bayes rule's accuracy on clean observations.
    correct, correct_clean : float
        Accuracy on test observations that are contaminated as the training set is, and on the
        same observations without contamination.
    gain, gain_clean : float
        Those accuracies minus the first method's, on the same draws.
    """

    rows: int
    columns: int
    distance: float
    contamination: str
    rate: float
    method: str
    optimal: float
    correct: float
    correct_se: float
    correct_clean: float
    correct_clean_se: float
    gain: float
    gain_se: float
    gain_clean: float
    gain_clean_se: float
    fit_status: FitStatusCounts

    def get_accuracy(self, is_clean: bool) -> Estimate:
        if is_clean:
            return Estimate(self.correct_clean, self.correct_clean_se)
        return Estimate(self.correct, self.correct_se)

    def get_gain(self, is_clean: bool) -> Estimate:
        if is_clean:
            return Estimate(self.gain_clean, self.gain_clean_se)
        return Estimate(self.gain, self.gain_se)


@dataclass(frozen=True, slots=True, repr=False)
class Simulation(Reported):
    """The accuracy of methods under contamination.

    Attributes
    ----------
    conditions : list of Condition
        One for each design, kind of contamination, rate and method.
    outliers : dict
        A description of each kind of contamination.
    """

    conditions: list[Condition]
    outliers: dict[str, str]
    replications: int
    train_size: float
    seed: int

    def where(self, **values: Any) -> list[Condition]:
        """Return the conditions with these field values, as in `where(method="filter")`."""
        return [
            condition
            for condition in self.conditions
            if all(getattr(condition, name) == value for name, value in values.items())
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return asdict(self)

    def tidy(self) -> ResultTable:
        """Return a table with one row for each condition."""
        records = [asdict(condition) for condition in self.conditions]
        for record in records:
            status = record.pop("fit_status")
            record |= {"failed": status["failed"], "unproven": status["unproven"]}
        return make_table("Conditions", records)
