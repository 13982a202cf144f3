import signal

import pytest
from enumeration import (
    compute_minimum,
    count_errors_exactly,
    generate_gaussians,
    generate_seeds,
    generate_small_table,
    generate_survey,
)
from numba.core.compiler_lock import global_compiler_lock

import cutline
from cutline.core.evaluation import count_errors
from cutline.core.sample import make_sample
from cutline.core.statistics.fisher import compute_fisher_rule
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors


@pytest.mark.parametrize("seed", generate_seeds(30))
def test_stopped_search_brackets_the_minimum(seed):
    X, positive, weight = generate_survey(seed, rows=300)
    sample = make_sample(X, positive, weight)
    full = minimize_errors(sample)
    for limit in (1, 10, 100, 1000):
        stopped = minimize_errors(sample, SearchOptions(node_limit=limit))
        assert stopped.lower_bound <= full.errors <= stopped.errors
        assert stopped.errors == count_errors_exactly(
            stopped.coef, stopped.intercept, X, positive, weight
        )
        assert stopped.errors <= count_errors(compute_fisher_rule(sample), sample)
        assert stopped.status == (
            "optimal" if stopped.lower_bound == stopped.errors else "node limit"
        )


@pytest.mark.parametrize("seed", sorted({*generate_seeds(40), 3305}))
def test_decision_threshold_is_outside_the_bounds(seed):
    X, positive, weight = generate_small_table(seed)
    expected = float(compute_minimum(X, positive, weight))
    for cost in (expected - 1, expected - 0.01, expected + 1e-9, expected + 1):
        solution = minimize_errors(
            make_sample(X, positive, weight), SearchOptions(decision_threshold=cost)
        )
        assert solution.lower_bound <= expected <= solution.errors
        assert solution.errors <= cost if expected <= cost else solution.lower_bound > cost


def test_time_limit_returns_rule_and_bound():
    solution = cutline.solve(*generate_gaussians(500, 20), time_limit=0.3)
    assert solution.status == "time limit"
    assert 0 < solution.lower_bound < solution.errors


def test_more_nodes_improve_the_bound():
    shorter, longer = (
        cutline.solve(*generate_gaussians(300, 12), node_limit=nodes) for nodes in (1, 1500)
    )
    assert shorter.lower_bound < longer.lower_bound
    assert shorter.errors >= longer.errors


def test_interrupt_returns_the_incumbent():
    reports = []

    def send_interrupt(progress):
        reports.append(progress)
        signal.raise_signal(signal.SIGINT)

    solution = cutline.solve(*generate_gaussians(500, 20), progress=send_interrupt)
    assert solution.status == "interrupted"
    assert reports[0].lower_bound <= solution.lower_bound < solution.errors <= reports[0].errors


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_interrupt_in_compiler_finalizer_stops_the_search():
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def compile_once(progress):
        with global_compiler_lock:
            Finalized()

    solution = cutline.solve(*generate_gaussians(500, 20), time_limit=5, progress=compile_once)
    assert solution.status == "interrupted"


@pytest.mark.parametrize(
    "option", [{"time_limit": 0}, {"time_limit": "1"}, {"node_limit": 1.5}, {"n_jobs": 0}]
)
def test_invalid_limit_error_names_the_option(option):
    with pytest.raises(cutline.InputError, match=next(iter(option))):
        cutline.solve(*generate_gaussians(20, 2), **option)
