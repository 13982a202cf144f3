"""A long-step simplex method for the weighted hinge loss, sum of cost * max(0, 1 - z . b).

It works in the space of the few variables b, not of the many rows. A vertex has one basic row at
margin 1 for each variable. A pivot releases one, and passes every breakpoint that reduces the loss.

Ties are broken lexicographically: by the least sum of cost * z . b, then the least b_1, b_2 and so
on. The optimum is then unique, and invariant to row order, units and origins.
"""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.kernels.compilation import get_running_time
from cutline.kernels.jit import kernel, noalloc_helper
from cutline.oldf.breakpoints import Breakpoints, select_breakpoint

# Each row's target margin is perturbed, so that degenerate vertices cannot stall the pivots.
PERTURBATION = 1e-9
MINSTD_MULTIPLIER = 48271  # the Park-Miller random number generator
MINSTD_MODULUS = 2**31 - 1

SUM_RTOL = 1e-12  # rounding error of a sum over rows
OFFSET_RTOL = 2.0**-51  # rounding error of an input value, before its offset is subtracted
CANCELLATION_RTOL = 10 * SUM_RTOL  # a smaller sum of two terms is exactly zero
EDGE_ENTRY_RTOL = 1e-9  # a smaller entry of an edge breaks no tie
REFINEMENT_PASSES = 3  # the later ones correct the rounding error of the first

CELLS_PER_CALL = 20_000_000  # Ctrl-C and the deadline are checked between kernel calls
MAX_PIVOTS_PER_VARIABLE = 2000  # 100 times the usual need; ends cycling due to rounding error
NO_ROW = -1
NO_EDGE = -1


class HingeResult(NamedTuple):
    rule: LinearRule
    margins: Floats  # y f(x) of each row
    status: str  # "optimal", "time limit", "interrupted" or "precision"


class SimplexState(NamedTuple):
    """Invariant: `edges[k]` raises the margin of row `basis[k]` by 1, and of no other basic row."""

    design: Floats  # variable by row: y (1, x - offset)
    offset: Floats  # the point of each column's range nearest to 0, so subtracting loses no digit
    cost: Floats
    edges: Floats
    basis: Ints  # NO_ROW until the variable first moves
    shortfall: Floats  # target margin minus margin
    has_loss: Bools


class RowSum(NamedTuple):
    """The sum of cost * z over some rows, and a bound on its rounding error."""

    value: Floats
    error_bound: Floats


def minimize_hinge_loss(sample: Sample, time_limit: float | None) -> HingeResult:
    """Solve the LP on a `sample` with independent columns and positive weights."""
    deadline = get_running_time() + (np.inf if time_limit is None else time_limit)
    state = _make_initial_state(sample.X, sample.positive, sample.row_cost)
    try:
        status = _run_until_deadline(state, deadline)
    except KeyboardInterrupt:
        status = "interrupted"
    solution, margins = _compute_vertex(state)
    return HingeResult(LinearRule(solution[1:], solution.item(0)), margins, status)


def _run_until_deadline(state: SimplexState, deadline: float) -> str:
    pivots_per_call = 1 + CELLS_PER_CALL // state.design.size
    for _ in range(1 + MAX_PIVOTS_PER_VARIABLE * len(state.design) // pivots_per_call):
        if _run_pivots(state, pivots_per_call):
            return "optimal"
        if get_running_time() > deadline:
            return "time limit"
    return "precision"


@kernel
def _make_initial_state(X: Floats, positive: Bools, cost: Floats) -> SimplexState:
    """Start from b = 0. The intercept is variable 0."""
    row_count = len(X)
    variable_count = X.shape[1] + 1
    design = np.empty((variable_count, row_count))
    offset = np.zeros(variable_count)
    edges = np.zeros((variable_count, variable_count))
    basis = np.empty(variable_count, np.int64)
    shortfall = np.empty(row_count)
    has_loss = np.empty(row_count, np.bool_)
    random_state = 1
    for row in range(row_count):
        random_state = random_state * MINSTD_MULTIPLIER % MINSTD_MODULUS
        design[0, row] = 1.0 if positive[row] else -1.0
        shortfall[row] = 1 + PERTURBATION * random_state / MINSTD_MODULUS
        has_loss[row] = True
    for variable in range(variable_count):
        edges[variable, variable] = 1.0
        basis[variable] = NO_ROW
    for variable in range(1, variable_count):
        low, high = np.inf, -np.inf
        for row in range(row_count):
            design[variable, row] = X[row, variable - 1]
            low = min(low, design[variable, row])
            high = max(high, design[variable, row])
        offset[variable] = min(max(0.0, low), high)
        for row in range(row_count):
            design[variable, row] = (design[variable, row] - offset[variable]) * design[0, row]
    return SimplexState(design, offset, cost, edges, basis, shortfall, has_loss)


@kernel
def _run_pivots(state: SimplexState, max_pivots: int) -> bool:
    """Pivot at most `max_pivots` times, and return whether the vertex is optimal."""
    variable_count, row_count = state.design.shape
    descent = RowSum(np.empty(variable_count), np.empty(variable_count))  # the negative gradient
    tie_gradient = RowSum(np.empty(variable_count), np.empty(variable_count))
    rates = np.empty(row_count)
    rows = np.empty(row_count, np.int64)
    # Its arrays double as scratch before the breakpoints of a pivot are listed.
    breakpoints = Breakpoints(np.empty(row_count), np.empty(row_count), rows)
    for row in range(row_count):
        rows[row] = row
    _sum_rows(state, rows, row_count, tie_gradient)
    for _ in range(max_pivots):
        _sum_rows(state, rows, _list_rows_with_loss(state, rows), descent)
        edge, sign, descent_rate = _select_edge(state, descent, tie_gradient)
        if edge == NO_EDGE:
            return True
        _compute_margin_rates(state, edge, sign, rates, breakpoints.step_length)
        breakpoint_count = _list_breakpoints(state, rates, breakpoints)
        if breakpoint_count == 0:  # the descent rate was rounding error
            return True
        index = select_breakpoint(breakpoints, breakpoint_count, descent_rate)
        _move_to_breakpoint(state, edge, sign, rates, breakpoints, index)
        _update_edges(state, edge)
    return False


@noalloc_helper
def _list_rows_with_loss(state: SimplexState, rows: Ints) -> int:
    count = 0
    for row in range(len(rows)):  # a branch-free filter
        rows[count] = row
        count += state.has_loss[row]
    return count


@noalloc_helper
def _sum_rows(state: SimplexState, rows: Ints, count: int, result: RowSum) -> None:
    design, cost = state.design, state.cost
    for variable in range(len(design)):
        total = magnitude = total_cost = 0.0
        for index in range(count):
            row = np.uint64(rows[index])  # an unsigned index skips Numba's wraparound test
            total += cost[row] * design[variable, row]
            magnitude += cost[row] * abs(design[variable, row])
            total_cost += cost[row]
        offset_error = OFFSET_RTOL * abs(state.offset[variable]) * total_cost
        result.value[variable] = total
        result.error_bound[variable] = SUM_RTOL * magnitude + offset_error


@noalloc_helper
def _select_edge(
    state: SimplexState, descent: RowSum, tie_gradient: RowSum
) -> tuple[int, float, float]:
    """Return the edge to follow, its sign and the loss's rate of descent; NO_EDGE if optimal."""
    best_edge = NO_EDGE
    best_sign = 1.0
    best_rate = 0.0
    best_score = -1.0
    for edge in range(len(state.edges)):
        row = state.basis[edge]
        basic_cost = 0.0 if row == NO_ROW else state.cost[row]
        forward_rate = error_bound = 0.0
        for variable in range(len(state.edges)):
            entry = state.edges[edge, variable]
            forward_rate += descent.value[variable] * entry
            basic_error = _compute_error_bound(state.design[variable, row], state.offset[variable])
            error_bound += abs(entry) * (descent.error_bound[variable] + basic_cost * basic_error)
        tie_slope = _compute_tie_slope(state.edges[edge], tie_gradient)
        for sign in (1.0, -1.0):
            # Backward, the basic row itself falls below its target margin.
            rate = forward_rate if sign > 0 else -forward_rate - basic_cost
            if rate > error_bound or (rate >= -error_bound and sign * tie_slope < 0):
                rate = max(rate - error_bound, 0.0)
                if row == NO_ROW:
                    return edge, sign, rate
                if rate / basic_cost > best_score:
                    best_edge, best_sign, best_rate = edge, sign, rate
                    best_score = rate / basic_cost
    return best_edge, best_sign, best_rate


@noalloc_helper
def _compute_tie_slope(direction: Floats, tie_gradient: RowSum) -> float:
    """Return the slope of the first tie-breaking objective that changes along `direction`."""
    slope = error_bound = first_coef = 0.0
    for variable in range(len(direction)):
        slope += tie_gradient.value[variable] * direction[variable]
        term_error = abs(direction[variable]) * tie_gradient.error_bound[variable]
        error_bound += term_error
        if first_coef == 0 and variable > 0 and term_error > EDGE_ENTRY_RTOL * error_bound:
            first_coef = direction[variable]
    if abs(slope) <= error_bound:
        return first_coef if first_coef != 0 else direction[0]
    return slope


@noalloc_helper
def _compute_error_bound(value: float, offset: float) -> float:
    return SUM_RTOL * abs(value) + OFFSET_RTOL * abs(offset)


@noalloc_helper
def _compute_margin_rates(
    state: SimplexState, edge: int, sign: float, rates: Floats, error_bounds: Floats
) -> None:
    """Write each margin's rate of change along the edge; 0 if it is basic or rounding error."""
    for row in range(len(rates)):
        rates[row] = error_bounds[row] = 0.0
    for variable in range(len(state.design)):
        entry = sign * state.edges[edge, variable]
        column = state.design[variable]
        offset = state.offset[variable]
        if entry != 0:
            for row in range(len(rates)):
                rates[row] += entry * column[row]
                error_bounds[row] += abs(entry) * _compute_error_bound(column[row], offset)
    for row in range(len(rates)):
        rates[row] = rates[row] if abs(rates[row]) > error_bounds[row] else 0.0
    for row in state.basis:
        if row != NO_ROW:
            rates[row] = 0.0


@noalloc_helper
def _list_breakpoints(state: SimplexState, rates: Floats, breakpoints: Breakpoints) -> int:
    """List the rows that move toward their target margins, and return their count."""
    count = 0
    for row in range(len(rates)):  # a branch-free filter
        breakpoints.row[count] = row
        count += (rates[row] if state.has_loss[row] else -rates[row]) > 0
    for index in range(count):
        row = breakpoints.row[index]
        breakpoints.step_length[index] = max(state.shortfall[row] / rates[row], 0.0)
        breakpoints.slope_change[index] = state.cost[row] * abs(rates[row])
    return count


@noalloc_helper
def _move_to_breakpoint(
    state: SimplexState, edge: int, sign: float, rates: Floats, breakpoints: Breakpoints, index: int
) -> None:
    """Step past the breakpoints before `index`, and make the row at `index` basic."""
    shortfall, has_loss = state.shortfall, state.has_loss
    step_length = breakpoints.step_length[index]
    for row in range(len(rates)):
        shortfall[row] -= step_length * rates[row]
    for passed in range(index):
        row = breakpoints.row[passed]
        has_loss[row] = not has_loss[row]
    leaving = state.basis[edge]
    if leaving != NO_ROW:
        has_loss[leaving] = sign < 0
        shortfall[leaving] = -sign * step_length
    entering = breakpoints.row[index]
    state.basis[edge] = entering
    has_loss[entering] = False
    shortfall[entering] = 0.0


@noalloc_helper
def _update_edges(state: SimplexState, edge: int) -> None:
    """Restore the invariant of `state` after `basis[edge]` changed."""
    edges = state.edges
    row = state.basis[edge]
    pivot = _compute_margin(state.design, row, edges[edge])
    for variable in range(len(edges)):
        edges[edge, variable] /= pivot
    for other in range(len(edges)):
        if other != edge:
            rate = 0.0
            for variable in range(len(edges)):
                rate = _add_terms(rate, state.design[variable, row] * edges[other, variable])
            for variable in range(len(edges)):
                correction = -rate * edges[edge, variable]
                edges[other, variable] = _add_terms(edges[other, variable], correction)


@noalloc_helper
def _compute_margin(design: Floats, row: int, solution: Floats) -> float:
    margin = 0.0
    for variable in range(len(design)):
        margin += design[variable, row] * solution[variable]
    return margin


@noalloc_helper
def _add_terms(first: float, second: float) -> float:
    """Add, returning exactly 0 if the terms cancel up to rounding error."""
    return first + second if abs(first + second) > CANCELLATION_RTOL * abs(first) else 0.0


@kernel
def _compute_vertex(state: SimplexState) -> tuple[Floats, Floats]:
    """Return b in the original coordinates, and the margin of every row."""
    variable_count, row_count = state.design.shape
    solution = np.zeros(variable_count)
    _solve_basis(state, solution)
    margins = np.zeros(row_count)
    shift = magnitude = 0.0
    for variable in range(variable_count):
        for row in range(row_count):
            margins[row] += solution[variable] * state.design[variable, row]
        shift += solution[variable] * state.offset[variable]
        magnitude += abs(solution[variable] * state.offset[variable])
    intercept = solution[0] - shift
    solution[0] = intercept if abs(intercept) > 4 * OFFSET_RTOL * magnitude else 0.0
    return solution, margins


@noalloc_helper
def _solve_basis(state: SimplexState, solution: Floats) -> None:
    """Refine `solution` until the basic rows have a margin of 1, without the perturbation.

    Entries that are only rounding error become 0, or they would decide rows on the boundary.
    """
    design, basis = state.design, state.basis
    for _ in range(REFINEMENT_PASSES):
        for edge in range(len(basis)):
            if basis[edge] != NO_ROW:
                residual = 1 - _compute_margin(design, basis[edge], solution)
                for variable in range(len(basis)):
                    solution[variable] += residual * state.edges[edge, variable]
    for variable in range(len(basis)):
        max_magnitude = 0.0
        for row in basis:
            max_magnitude = max(max_magnitude, abs(design[variable, row]))
        if abs(solution[variable]) * max_magnitude < SUM_RTOL:
            solution[variable] = 0.0
