"""The base class of the engines that search over linear rules on whitened data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.exact.incumbent import Incumbent, create_incumbent
from cutline.exact.presolve.whitening import WhitenedData
from cutline.exact.search.checkpoint import Arrays
from cutline.exact.search.engine import Task, TaskResult

LARGE_POINT_COUNT = 30_000  # above this, a task's buffers take megabytes


class ProofHeader(NamedTuple):
    """What a certificate states before an engine's proof log."""

    has_axes: bool  # whether the proof relies on the engine's coordinates
    relations: Floats  # see `find_relations`
    intercept_ranges: list[tuple[float, float]]  # of the root boxes, if it has any
    cone_extents: tuple[float, ...] = ()  # of the box whose faces span the root cones, if any


class LinearEngine(ABC):
    """An `Engine` that checkpoints and certificates can rebuild from `name` and `parameters`."""

    name: ClassVar[str]
    min_work_growth: ClassVar[float]
    can_collect_ties: ClassVar[bool] = True  # whether it can find all rules of the minimum cost

    def __init__(self, data: WhitenedData, parameters: Floats) -> None:
        self.data = data
        self.parameters = parameters

    @classmethod
    def create_near_rule(cls, data: WhitenedData, get_rule: Callable[[], Floats]) -> LinearEngine:
        """Return an engine whose parameters suit a search near the whitened rule `get_rule()`."""
        return cls(data, np.empty(0))

    @property
    def cell_count(self) -> int:
        return self.data.whitened_rows.size

    @property
    def reference_cost(self) -> float:
        return self.data.reference_cost

    @property
    def has_large_tasks(self) -> bool:
        return self.data.point_count > LARGE_POINT_COUNT

    def create_incumbent(self, cutoff: int) -> Incumbent:
        return create_incumbent(self.data.signed_rows.shape[1], cutoff, cap=self.data.cap)

    @abstractmethod
    def create_root_task(self) -> Task: ...

    @abstractmethod
    def run_task(
        self,
        task: Any,
        incumbent: Incumbent,
        work_limit: int,
        node_limit: int,
        log_capacity: int = 0,
    ) -> TaskResult[Incumbent]: ...

    @abstractmethod
    def serialize_task(self, task: Any) -> Arrays:
        """Return the arrays that a checkpoint stores for `task`."""

    @abstractmethod
    def deserialize_task(self, arrays: Arrays) -> Task: ...

    @abstractmethod
    def build_proof_header(self) -> ProofHeader: ...
