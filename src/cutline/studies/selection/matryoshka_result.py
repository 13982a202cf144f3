"""The result of `matryoshka`."""

import math
from dataclasses import asdict, dataclass, field
from statistics import median_low
from typing import Any

from cutline.core.display import Reported
from cutline.core.results import Cell, ResultTable
from cutline.studies.selection.best_subsets_result import SelectedModel


@dataclass(frozen=True, slots=True)
class SeparatingSet(SelectedModel):
    """A minimal set of predictors that separates the classes.

    Attributes
    ----------
    shuffled_sizes : list of int or None
        The size of the set with the same number under each permutation of the labels; None where
        a permutation has fewer sets.
    """

    shuffled_sizes: list[int | None] = field(default_factory=list)

    @property
    def shuffled_size(self) -> int | None:
        """The median of `shuffled_sizes`; None if it is empty or mostly None."""
        if not self.shuffled_sizes:
            return None
        median = median_low([size or math.inf for size in self.shuffled_sizes])
        return None if median == math.inf else int(median)

    @property
    def extreme_count(self) -> int:
        """The number of permutations whose set is no larger than this one."""
        return sum(size is not None and size <= self.size for size in self.shuffled_sizes)


@dataclass(frozen=True, slots=True, repr=False)
class Matryoshka(Reported):
    """Disjoint minimal sets of predictors that each separate the classes.

    Attributes
    ----------
    models : list of SeparatingSet
        In the order found.
    rest : list of str
        The predictors in no set.
    stopped : {"time limit", "node limit", "interrupted"} or None
    ended : bool
        Whether the split of the observed labels finished before any stop.
    shuffled_sets : int or None
        The number of sets in one full split of permuted labels.
    undecided : int
        Candidate sets that floating-point precision left open. They count as not separating.
    """

    classes: tuple[Any, Any]
    predictor_count: int
    rows_used: int
    seed: int
    stopped: str | None
    ended: bool
    shuffled_sets: int | None
    undecided: int
    models: list[SeparatingSet]
    rest: list[str]

    @property
    def complete(self) -> bool:
        """Whether it is proven that each set is minimal, and that `rest` does not separate."""
        return self.ended and not self.undecided

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        data: dict[str, Any] = asdict(self) | {"complete": self.complete}
        for model, record in zip(self.models, data["models"], strict=True):
            record["shuffled_size"] = model.shuffled_size
        return data

    def tidy(self) -> ResultTable:
        """Return a table with one row for each set."""
        headings = ("Set", "Size", "Permuted size", "Permutations", "As extreme", "Predictors")
        rows: list[list[Cell]] = [
            [
                number,
                model.size,
                model.shuffled_size,
                len(model.shuffled_sizes),
                model.extreme_count,
                ", ".join(model.predictors),
            ]
            for number, model in enumerate(self.models, 1)
        ]
        return ResultTable("Separating sets", headings, rows)
