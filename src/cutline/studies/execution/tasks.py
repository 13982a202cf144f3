"""The unit of work of a study, and its division into batches."""

from collections.abc import Callable, Iterator
from typing import Any

from numpy.typing import NDArray

# Plain arrays, so that loading one from a checkpoint runs no code.
type ReplicateResult = dict[str, NDArray[Any]]
# A pure function of a replicate's index.
type Task = Callable[[int], ReplicateResult]


def split_into_batches(indices: range, batch_size: int) -> Iterator[range]:
    for start in range(0, len(indices), batch_size):
        yield indices[start : start + batch_size]


def run_batch(task: Task, indices: range) -> list[ReplicateResult]:
    return [task(index) for index in indices]
