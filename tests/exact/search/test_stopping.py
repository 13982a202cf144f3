import math
from types import SimpleNamespace

import pytest
from enumeration import generate_gaussians

import cutline
from cutline.core.limits import WorkBudget
from cutline.exact.search.stopping import StoppingRule

BUDGET = WorkBudget(trial_work=10_000, heuristic_work=20_000, proof_work=1_000_000, seconds=600)
SHORT_BUDGET = WorkBudget(30_000_000, 30_000_000, 300_000_000, seconds=600)


@pytest.mark.parametrize(
    ("work", "forecast", "expected"),
    [
        (9_999, 1e30, False),
        (10_000, 1e30, True),
        (10_000, 1e7, False),
        (500_000, 1e7, True),
        (500_000, 1e6, False),
        (1_000_001, 1, True),
    ],
)
def test_forecast_tolerance_decreases_with_work(work, forecast, expected):
    assert StoppingRule(BUDGET, cell_count=1).is_out_of_reach(work, math.log(forecast)) is expected


@pytest.mark.parametrize(
    ("work", "last_improvement_work", "expected"),
    [(19_999, 0, False), (20_000, 0, True), (25_000, 15_000, False), (40_000, 40_000, True)],
)
def test_recent_improvement_extends_heuristic_up_to_limit(work, last_improvement_work, expected):
    heuristic = SimpleNamespace(work=work, last_improvement_work=last_improvement_work)
    assert StoppingRule(BUDGET, cell_count=1).has_converged(heuristic) is expected


def test_early_stop_does_not_depend_on_thread_count():
    X, y = generate_gaussians(600, 20)
    serial, parallel = (cutline.solve(X, y, time_limit=SHORT_BUDGET, n_jobs=n) for n in (1, 3))
    assert serial.status == parallel.status == "work limit"
    assert serial.coef.tolist() == parallel.coef.tolist()
    assert serial.lower_bound == parallel.lower_bound < serial.errors


def test_auto_time_limit_proves_easy_table():
    X, y = generate_gaussians(300, 4)
    solution = cutline.solve(X, y, time_limit="auto")
    assert solution.optimal
    assert solution.errors == cutline.solve(X, y).errors


def test_explicit_time_limit_has_no_work_limit():
    X, y = generate_gaussians(600, 20)
    assert cutline.solve(X, y, time_limit=0.3).status == "time limit"


def test_default_validation_is_reproducible_without_proofs():
    X, y = generate_gaussians(600, 20)
    first, second = (cutline.validate(X, y, folds=2, repeats=1, n_jobs=1)["mnm"] for _ in range(2))
    assert first.fit_status.unproven == 2
    assert first.out_of_fold.scores.tolist() == second.out_of_fold.scores.tolist()
