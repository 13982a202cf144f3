"""The interface to HiGHS. No other module imports highspy."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any, NamedTuple

import highspy
import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import FitError
from cutline.runtime.interrupts import handle_interrupt

STATUSES = {
    highspy.HighsModelStatus.kOptimal: "optimal",
    highspy.HighsModelStatus.kTimeLimit: "time limit",
    highspy.HighsModelStatus.kSolutionLimit: "node limit",
    highspy.HighsModelStatus.kInterrupt: "interrupted",
}
MAX_NODE_LIMIT = 2**31 - 1  # HiGHS stores it in 32 bits
INTEGRALITY_TOLERANCE = 1e-9  # a constraint can be violated by M times this


class BigMModel(NamedTuple):
    """Minimize cost . e subject to matrix b + big_m e >= row_lower, with b free and e >= 0."""

    matrix: Floats
    row_lower: Floats
    cost: Floats
    big_m: float
    has_slack: Bools  # e is 0 on the other rows
    binary: bool  # whether e is 0 or 1


class HighsResult(NamedTuple):
    solution: Floats | None  # b; None if a limit preceded the first feasible solution
    objective: float
    status: str


def solve_model(model: BigMModel, time_limit: float | None, node_limit: int | None) -> HighsResult:
    highs = _make_solver(time_limit, node_limit)
    load_status = highs.passModel(_build_program(model))
    _check_status(load_status, "the model, whose coefficients differ too much in magnitude")
    with _forward_interrupt(highs):
        highs.run()
    model_status = highs.getModelStatus()
    if model_status not in STATUSES:
        raise FitError(
            f"HiGHS ended with {highs.modelStatusToString(model_status)!r} at "
            f"M = {model.big_m:g}. The default solver needs no M."
        )
    status = STATUSES[model_status]
    if highs.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
        return HighsResult(None, np.inf, status)
    solution, slack = np.split(np.array(highs.getSolution().col_value), [model.matrix.shape[1]])
    if model.binary:
        slack = slack.round()
    return HighsResult(solution, float(model.cost @ slack), status)


def _make_solver(time_limit: float | None, node_limit: int | None) -> highspy.Highs:
    highs = highspy.Highs()
    options: dict[str, Any] = {
        "output_flag": False,
        "mip_rel_gap": 0.0,
        "mip_abs_gap": 0.0,
        "mip_feasibility_tolerance": INTEGRALITY_TOLERANCE,
        "time_limit": np.inf if time_limit is None else float(time_limit),
        "mip_max_nodes": min(int(node_limit or MAX_NODE_LIMIT), MAX_NODE_LIMIT),
    }
    for name, value in options.items():
        _check_status(highs.setOptionValue(name, value), f"the option {name} = {value}")
    return highs


def _build_program(model: BigMModel) -> highspy.HighsLp:
    """Lay out the variables as b followed by e, with the matrix in compressed columns."""
    row_count, coef_count = model.matrix.shape
    unbounded = np.full(coef_count, np.inf)
    max_slack = 1 if model.binary else np.inf
    program = highspy.HighsLp()
    program.num_row_ = row_count
    program.num_col_ = coef_count + row_count
    program.col_cost_ = np.append(np.zeros(coef_count), model.cost / np.median(model.cost))
    program.col_lower_ = np.append(-unbounded, np.zeros(row_count))
    program.col_upper_ = np.append(unbounded, np.where(model.has_slack, max_slack, 0))
    program.row_lower_ = model.row_lower
    program.row_upper_ = np.full(row_count, np.inf)
    matrix = program.a_matrix_
    slack_starts = coef_count * row_count + np.arange(row_count + 1)
    matrix.start_ = np.append(np.arange(coef_count) * row_count, slack_starts)
    matrix.index_ = np.tile(np.arange(row_count), coef_count + 1)
    matrix.value_ = np.append(model.matrix.T, np.full(row_count, model.big_m))
    if model.binary:
        types = highspy.HighsVarType
        program.integrality_ = [types.kContinuous] * coef_count + [types.kInteger] * row_count
    return program


def _check_status(status: highspy.HighsStatus, subject: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise FitError(f"HiGHS rejected {subject}. Try the default solver.")


@contextmanager
def _forward_interrupt(highs: highspy.Highs) -> Iterator[None]:
    """Make Ctrl-C stop HiGHS at its next callback, so that it keeps its incumbent."""
    interrupted = Event()
    for callback in (highs.cbMipInterrupt, highs.cbSimplexInterrupt, highs.cbIpmInterrupt):
        callback.subscribe(lambda event: event.interrupt(interrupted.is_set()))
    with handle_interrupt(interrupted.set):
        yield
