"""A lower bound for subsets of few-valued predictors.

A cell is a set of rows that are equal in every predictor of a subset. Any rule on the subset
predicts one class for a cell, so it pays at least for the cell's cheaper class. With `net` for
the positive cost of a cell less its negative cost, the bound is (total cost - sum of |net|) / 2.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.feature_selection.problem import SelectionProblem, Subset
from cutline.kernels.jit import noalloc_helper, noalloc_kernel

SUBSAMPLE_SIZE = 512  # rows on which the distinct values of a column are counted
MIN_ROWS_PER_VALUE = 4  # in that subsample; with fewer, cells are too small to give a bound
ROW_VISITS_PER_WORK_UNIT = 1000
CALL_WORK = 4


class _ValueGroups(NamedTuple):
    """The rows of each value of each predictor, except those of its most frequent value."""

    rows: Ints
    group_starts: Ints  # indices into `rows`
    first_groups: Ints  # by predictor: indices into `group_starts`


class _Cells(NamedTuple):
    """A partition of the rows. Cells are created and removed in stack order."""

    cell_of_row: Ints
    net_cost: Ints
    parent: Ints  # the cell from which a cell was split
    latest_child: Ints


class CellBound:
    """Bounds subsets by partition refinement. A many-valued predictor makes a bound 0."""

    def __init__(self, problem: SelectionProblem, is_few_valued: Bools) -> None:
        self.is_few_valued = is_few_valued
        self.work = 0  # in the units of `SubsetSolver.work`
        self._signed_costs = np.where(problem.rows.positive, problem.cost, -problem.cost)
        self._total_cost = int(problem.cost.sum())
        self._groups = _group_rows(problem, is_few_valued)
        capacity = len(self._groups.rows) + 1
        self._cells = _Cells(
            np.empty(problem.row_count, np.int64), *np.empty((3, capacity), np.int64)
        )

    def bound_additions(self, included: Subset, candidates: Ints) -> Ints:
        """Return the bound of `included` plus each one of the `candidates`."""
        bounds = np.zeros(len(candidates), np.int64)
        is_bounded = self.is_few_valued[candidates]
        bounds[is_bounded] = self._compute_bounds(included, candidates[is_bounded], None)
        return bounds

    def count_open_suffixes(self, included: Subset, candidates: Ints, cutoff: int) -> int:
        """Return the least k at which `included` plus `candidates[k:]` is bounded by `cutoff`.

        If there is none, it is `len(candidates)`.
        """
        is_bounded = np.logical_and.accumulate(self.is_few_valued[candidates[::-1]])
        bounds = self._compute_bounds(included, candidates[::-1][is_bounded], cutoff)
        return len(candidates) - int(np.count_nonzero(bounds >= cutoff))

    def _compute_bounds(self, included: Subset, additions: Ints, cutoff: int | None) -> Ints:
        """With a `cutoff`, the additions accumulate, and bounds after one below it are 0."""
        bounds = np.zeros(len(additions), np.int64)
        if len(additions) and self.is_few_valued[list(included)].all():
            visit_count = _bound_refinements(
                self._groups,
                self._signed_costs,
                self._total_cost,
                self._cells,
                np.array(included, np.int64),
                additions,
                cutoff is not None,
                cutoff or 0,
                bounds,
            )
            self.work += CALL_WORK + visit_count // ROW_VISITS_PER_WORK_UNIT
        return bounds


def create_cell_bound(problem: SelectionProblem) -> CellBound | None:
    """Return the bound for `problem`, or None if no predictor is few-valued."""
    subsample = np.sort(problem.rows.X[:: 1 + problem.row_count // SUBSAMPLE_SIZE], axis=0)
    value_counts = 1 + np.count_nonzero(subsample[1:] != subsample[:-1], axis=0)
    has_few_values = value_counts * MIN_ROWS_PER_VALUE <= len(subsample)
    if not has_few_values.any():
        return None
    is_few_valued = np.array([has_few_values[list(block)].all() for block in problem.blocks])
    return CellBound(problem, is_few_valued)


def _group_rows(problem: SelectionProblem, is_few_valued: Bools) -> _ValueGroups:
    rows = [np.empty(0, np.int64)]
    group_sizes = [np.zeros(1, np.int64)]
    group_counts = np.zeros(problem.predictor_count + 1, np.int64)
    for predictor in np.flatnonzero(is_few_valued).tolist():
        order, sizes = _sort_into_groups(problem.select_predictors((predictor,)).X)
        is_stored = np.arange(len(sizes)) != sizes.argmax()
        rows.append(order[np.repeat(is_stored, sizes)])
        group_sizes.append(sizes[is_stored])
        group_counts[predictor + 1] = len(sizes) - 1
    return _ValueGroups(
        np.concatenate(rows), np.concatenate(group_sizes).cumsum(), group_counts.cumsum()
    )


def _sort_into_groups(X: Floats) -> tuple[Ints, Ints]:
    """Return an order in which equal rows of `X` are adjacent, and the length of each run."""
    order = np.lexsort(X.T)
    sorted_rows = X[order]
    run_starts = 1 + np.flatnonzero((sorted_rows[1:] != sorted_rows[:-1]).any(axis=1))
    return order, np.diff(run_starts, prepend=0, append=len(X))


@noalloc_kernel
def _bound_refinements(
    groups: _ValueGroups,
    signed_costs: Ints,
    total_cost: int,
    cells: _Cells,
    included: Ints,
    additions: Ints,
    is_cumulative: bool,
    cutoff: int,
    bounds: Ints,
) -> int:
    """Write the bound after each of the `additions`, and return the number of row visits."""
    net_cost = 0
    for row in range(len(signed_costs)):
        cells.cell_of_row[row] = 0
        net_cost += signed_costs[row]
    cells.net_cost[0] = net_cost
    cells.latest_child[0] = 0
    bound = (total_cost - abs(net_cost)) // 2
    cell_count = 1
    visit_count = 0
    for index in range(-len(included), len(additions)):
        predictor = included[index] if index < 0 else additions[index]
        refined_count, decrease = _split_cells(groups, signed_costs, cells, cell_count, predictor)
        start = groups.group_starts[groups.first_groups[predictor]]
        stop = groups.group_starts[groups.first_groups[predictor + 1]]
        visit_count += stop - start
        if index >= 0:
            bounds[index] = bound - decrease
            if bounds[index] < cutoff:
                break
        if index < 0 or is_cumulative:
            bound -= decrease
            cell_count = refined_count
        else:
            _merge_cells(cells, groups.rows[start:stop], cell_count, refined_count)
    return visit_count


@noalloc_helper
def _split_cells(
    groups: _ValueGroups, signed_costs: Ints, cells: _Cells, cell_count: int, predictor: int
) -> tuple[int, int]:
    """Split the cells by `predictor`. Return the new cell count and the decrease of the bound."""
    decrease = 0
    for group in range(groups.first_groups[predictor], groups.first_groups[predictor + 1]):
        first_child = cell_count
        for row in groups.rows[groups.group_starts[group] : groups.group_starts[group + 1]]:
            parent = cells.cell_of_row[row]
            child = cells.latest_child[parent]
            if child < first_child:
                child = cell_count
                cell_count += 1
                cells.latest_child[parent] = child
                cells.latest_child[child] = 0
                cells.parent[child] = parent
                cells.net_cost[child] = 0
            cells.cell_of_row[row] = child
            cells.net_cost[child] += signed_costs[row]
        for child in range(first_child, cell_count):
            parent = cells.parent[child]
            joint_net = cells.net_cost[parent]
            child_net = cells.net_cost[child]
            cells.net_cost[parent] = joint_net - child_net
            decrease += (abs(child_net) + abs(joint_net - child_net) - abs(joint_net)) // 2
    return cell_count, decrease


@noalloc_helper
def _merge_cells(cells: _Cells, moved_rows: Ints, first_child: int, cell_count: int) -> None:
    """Undo the split that moved `moved_rows` to the cells from `first_child` on."""
    for row in moved_rows:
        cells.cell_of_row[row] = cells.parent[cells.cell_of_row[row]]
    for child in range(first_child, cell_count):
        parent = cells.parent[child]
        cells.net_cost[parent] += cells.net_cost[child]
        cells.latest_child[parent] = 0
