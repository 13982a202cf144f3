"""Okwonu's Monte Carlo study of methods on contaminated normal classes."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.defaults import ALL_CORES
from cutline.core.errors import InputError, OptionError
from cutline.core.validation import check_choice, check_integer, check_range, check_seed
from cutline.methods import FILTER, FISHER
from cutline.studies.execution.runner import (
    DirectoryPath,
    ExecutionOptions,
    ProgressCallback,
    ReplicateRunner,
)
from cutline.studies.fit_status import FitStatusCounts, check_any_fit_succeeded, count_fit_states
from cutline.studies.learners import Methods, make_learners
from cutline.studies.simulation.contamination import (
    CONTAMINATION_KINDS,
    VARIANCE,
    Contamination,
    Design,
)
from cutline.studies.simulation.replicates import STATISTICS, SimulationTask
from cutline.studies.simulation.result import Condition, Simulation
from cutline.studies.validation.splits import SPLIT_FRACTION_RANGE

PAPER_METHODS = (FISHER, FILTER)
# The distances follow from the paper's optimal probabilities: 0.9998, 0.9982 and 0.9949.
PAPER_DESIGNS = (Design(30, 2, 7.08), Design(50, 3, 5.82), Design(100, 5, 5.14))
PAPER_RATES = (0.10, 0.15, 0.20, 0.25)
DEFAULT_REPLICATIONS = 1000
DEFAULT_TRAIN_SIZE = 0.6
# The paper does not specify its outliers.
DEFAULT_INFLATION = 100.0
DEFAULT_SHIFT = 10.0

INFLATION_RANGE = (1e-6, 1e12)
MAX_SHIFT = 1e9
MAX_DISTANCE = 1e6
MAX_REPLICATION_VALUES = 100_000_000


def simulate(
    method: Methods = PAPER_METHODS,
    *,
    designs: Sequence[tuple[int, int, float]] = PAPER_DESIGNS,
    contamination: str | Sequence[str] = VARIANCE,
    rates: float | Sequence[float] = PAPER_RATES,
    replications: int = DEFAULT_REPLICATIONS,
    train_size: float = DEFAULT_TRAIN_SIZE,
    inflation: float = DEFAULT_INFLATION,
    shift: float = DEFAULT_SHIFT,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Simulation:
    """Train methods on contaminated normal samples, and measure their test accuracy.

    Parameters
    ----------
    method, seed, n_jobs, scheduler, checkpoint, progress, **options
        As in `validate`. The default methods are "fisher" and "filter".
    designs : sequence of (int, int, float)
        Observations in each class, number of predictors, and Mahalanobis distance.
    contamination : {"variance", "shift", "labels"}, or a sequence of these
    rates : float or sequence of float
        Fractions of outliers.
    replications : int, default=1000
    train_size : float, default=0.6
        Fraction of the observations in the training set.
    inflation : float, default=100
        Factor on the outliers' variance, for "variance".
    shift : float, default=10
        Shift of the outliers' mean in standard deviations, for "shift".

    Returns
    -------
    Simulation

    Raises
    ------
    InputError
        If an argument is invalid, or every fit fails.

    Examples
    --------
    >>> import cutline
    >>> result = cutline.simulate("fisher", designs=[(50, 3, 5.82)], rates=0.1, replications=10)
    >>> round(result.conditions[0].optimal, 4)
    0.9982
    """
    seed = check_seed(seed)
    replications = check_integer("replications", replications, 2)
    inflation = check_range("inflation", inflation, *INFLATION_RANGE)
    shift = check_range("shift", shift, -MAX_SHIFT, MAX_SHIFT)
    train_size = check_range("train_size", train_size, *SPLIT_FRACTION_RANGE)
    if not len(designs):
        raise OptionError("designs is empty.", "designs")
    task = SimulationTask(
        designs=[_check_design(design, train_size) for design in designs],
        contaminations=[
            Contamination(
                check_choice("contamination", kind, CONTAMINATION_KINDS), inflation, shift
            )
            for kind in _list_distinct_values("contamination", contamination)
        ],
        rates=[check_range("A rate", rate, 0, 1) for rate in _list_distinct_values("rates", rates)],
        learners=make_learners(method, options, seed),
        replications=replications,
        train_size=train_size,
        seed=seed,
    )
    runner = ReplicateRunner(ExecutionOptions(n_jobs, scheduler, checkpoint, progress))
    conditions = _run_conditions(task, runner)
    descriptions = {entry.kind: entry.format_description() for entry in task.contaminations}
    return Simulation(conditions, descriptions, replications, train_size, seed)


def _run_conditions(task: SimulationTask, runner: ReplicateRunner) -> list[Condition]:
    grid = list(product(task.designs, task.contaminations, task.rates, task.learners))
    statuses = [FitStatusCounts(learner.name) for *_, learner in grid]
    moments = np.zeros((len(grid), 2, len(STATISTICS)))
    with runner.rescale_progress(lambda blocks: blocks * task.block_size, task.replications):
        for block in runner.run_task(task, task.block_count):
            moments += block["moments"]
            count_fit_states(statuses, block)
    check_any_fit_succeeded(statuses)
    return [
        Condition(
            rows=design.rows,
            columns=design.columns,
            distance=design.distance,
            contamination=contamination.kind,
            rate=rate,
            method=learner.name,
            optimal=_compute_bayes_accuracy(design.distance),
            fit_status=statuses[index],
            **_estimate_statistics(moments[index], task.replications),
        )
        for index, (design, contamination, rate, learner) in enumerate(grid)
    ]


def _estimate_statistics(moments: Floats, replications: int) -> dict[str, float]:
    """Return the mean and the standard error of each statistic, by their field names."""
    means, mean_squares = moments / replications
    standard_errors = np.sqrt(np.maximum(mean_squares - means**2, 0) / (replications - 1))
    fields = {}
    for name, mean, standard_error in zip(STATISTICS, means, standard_errors, strict=True):
        fields[name] = float(mean)
        fields[f"{name}_se"] = float(standard_error)
    return fields


def _compute_bayes_accuracy(distance: float) -> float:
    """Return the standard normal distribution function at `distance` / 2."""
    return 1 - math.erfc(distance / 2 / math.sqrt(2)) / 2


def _list_distinct_values(name: str, values: Any) -> list[Any]:
    distinct_values = list(dict.fromkeys(np.atleast_1d(values).tolist()))
    if not distinct_values:
        raise OptionError(f"{name} is empty.", name)
    return distinct_values


def _check_design(design: Any, train_size: float) -> Design:
    if not isinstance(design, Sequence) or len(design) != len(Design._fields):
        raise InputError(f"The design {design!r} is not (rows in each class, columns, distance).")
    rows = check_integer("A design's row count", design[0], 3)
    columns = check_integer("A design's column count", design[1])
    if not 2 <= round(train_size * rows) < rows:
        raise OptionError(
            f"train_size is {train_size:g}; of {rows} observations, it must leave each class at "
            "least two for training and one for testing.",
            "train_size",
        )
    value_count = 2 * rows * columns
    check_integer("The number of values in one replication", value_count, 1, MAX_REPLICATION_VALUES)
    return Design(rows, columns, check_range("A design's distance", design[2], 0, MAX_DISTANCE))
