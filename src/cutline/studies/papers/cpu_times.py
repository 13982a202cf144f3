"""Shinmura's comparison of CPU times, Revised IP against Revised IPLP, on HiGHS and on cutline."""

import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.core.evaluation import sum_weights
from cutline.core.sample import Sample
from cutline.studies.execution.runner import ReplicateRunner
from cutline.studies.execution.tasks import ReplicateResult
from cutline.studies.fit_status import FitState
from cutline.studies.learners import Learner, make_learners
from cutline.studies.selection.all_subsets_result import Subsets
from cutline.studies.selection.shinmura_layout import REVISED_IPLP

REVISED_IP = "revised-ip"
HIGHS = "HiGHS"
CUTLINE = "cutline"
WARM_UP_TIME_LIMIT = 0.01  # seconds, for an untimed fit that loads libraries and kernels


class CpuTime(NamedTuple):
    seconds: float  # summed over the models
    stopped_count: int  # models that reached the time limit, and count with the time used
    suboptimal_count: int  # models whose rule makes more errors than the minimum


class SolverTimes(NamedTuple):
    ip: CpuTime
    iplp: CpuTime

    @property
    def ratio(self) -> float:
        return self.ip.seconds / self.iplp.seconds


def measure_cpu_times(
    sample: Sample, study: Subsets, highs_time_limit: float, runner: ReplicateRunner
) -> dict[str, SolverTimes]:
    """Solve each model of `study` without warm starts, and return the times by solver."""
    highs_options = {"solver": "highs", "time_limit": highs_time_limit}
    methods = {
        "HiGHS IP": (REVISED_IP, highs_options),
        "HiGHS IPLP": (REVISED_IPLP, highs_options),
        "cutline IP": REVISED_IP,
        "cutline IPLP": REVISED_IPLP,
    }
    models = [[number - 1 for number in model.numbers] for model in study.models]
    task = _TimingTask(sample, models, make_learners(methods, {}, seed=0))
    totals = np.zeros((len(methods), len(CpuTime._fields)))
    for index, replicate in enumerate(runner.run_task(task, len(models))):
        seconds, is_stopped, errors = replicate["measurements"].T
        totals += np.column_stack([seconds, is_stopped, errors > study.models[index].errors])
    highs_ip, highs_iplp, cutline_ip, cutline_iplp = (
        CpuTime(seconds, int(stopped_count), int(suboptimal_count))
        for seconds, stopped_count, suboptimal_count in totals.tolist()
    )
    return {
        HIGHS: SolverTimes(highs_ip, highs_iplp),
        CUTLINE: SolverTimes(cutline_ip, cutline_iplp),
    }


@dataclass(frozen=True, slots=True)
class _TimingTask:
    sample: Sample
    models: list[list[int]]
    learners: list[Learner]

    def __call__(self, index: int) -> ReplicateResult:
        sample = self.sample.take_columns(self.models[index])
        measurements = []
        for learner in self.learners:
            warm_up_learner = learner.with_supported_options(time_limit=WARM_UP_TIME_LIMIT)
            warm_up_learner.fit_and_evaluate(sample, sample)
            start_time = time.thread_time()
            result = learner.fit_and_evaluate(sample, sample)
            seconds = time.thread_time() - start_time
            errors = sum_weights(sample.row_cost[result.is_misclassified])
            measurements.append([seconds, result.state != FitState.FITTED, errors])
        return {"measurements": np.array(measurements)}
