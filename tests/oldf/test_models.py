"""Shinmura's integer models: the papers' counts, the fault cases, and naive references."""

import json
import signal
import threading
from itertools import combinations

import numpy as np
import pytest
from datasets import BUNDLED_DATA, CASES, read_numeric_csv
from scipy.optimize import linprog

import cutline
from cutline.core.errors import InputError
from cutline.core.evaluation import count_errors, evaluate_rule
from cutline.core.sample import make_sample
from cutline.methods import get_fit_function

MODELS = ["ip", "revised-ip", "revised-lp", "revised-iplp"]
MINIMA = {
    "iris": "27 37 7 6 25 4 5 6 5 3 2 4 2 2 1",
    "banknote": "76 48 43 16 47 2 40 33 14 34 1 39 14 31 1 14 26 1 3 0 1 31 13 23 1 13 19 1 2 0 1 "
    "13 24 1 2 0 1 2 0 1 0 12 17 1 2 0 1 2 0 1 0 2 0 1 0 0 2 0 1 0 0 0 0",
}
EXPECTED = json.loads((CASES / "expected.json").read_text())
NOISE = np.random.default_rng(0).normal(size=(300, 12)), np.arange(300) % 2
NUMERIC_CASES = [name for name, entry in EXPECTED.items() if entry["mnm"] is not None]


def load_case(prefix):
    return read_numeric_csv(next(CASES.glob(f"{prefix}*")), "y")


def count_fit_errors(method, sample, **options):
    return count_errors(get_fit_function(method)(sample, **options).rule, sample)


def iterate_paper_models(table):
    sample = make_sample(*read_numeric_csv(BUNDLED_DATA / f"{table}.csv"))
    column_count = len(sample.features)
    subsets = [
        subset
        for size in range(1, column_count + 1)
        for subset in combinations(range(column_count), size)
    ]
    for columns, expected in zip(subsets, MINIMA[table].split(), strict=True):
        yield columns, sample.take_columns(columns), int(expected)


def make_small_table(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(10) % 2
    X = rng.integers(-2, 4, (10, 1 + seed % 2)) + y[:, None] * (seed % 3)
    return X, y, rng.integers(1, 4, 10) if seed % 4 == 0 else np.ones(10, int)


def compute_min_removal_cost(matrix, row_lower, weight, removable):
    """Remove `removable` rows, cheapest set first, until matrix b >= row_lower is feasible."""
    sets = [
        list(rows) for size in range(len(removable) + 1) for rows in combinations(removable, size)
    ]
    conflicts = []  # a feasible removal must intersect each of these
    for rows in sorted(sets, key=lambda rows: weight[rows].sum()):
        if all(conflict.intersection(rows) for conflict in conflicts):
            kept = np.delete(np.arange(len(matrix)), rows)
            equalities = np.c_[matrix[kept].T], np.zeros(matrix.shape[1])
            farkas = (
                linprog(-row_lower[kept], None, None, *equalities, bounds=(0, 1))
                if len(kept)
                else None
            )
            if farkas is None or farkas.fun > -1e-9:
                return weight[rows].sum()
            conflicts.append(set(kept[farkas.x > 1e-9]))


@pytest.mark.parametrize("table", MINIMA)
def test_revised_ip_proves_published_minima_at_unit_margin(table):
    for _, sample, expected in iterate_paper_models(table):
        fit = get_fit_function("revised-ip")(sample)
        evaluation = evaluate_rule(fit.rule, sample)
        assert (evaluation.errors, evaluation.on_plane, fit.solution.lower_bound) == (
            expected,
            0,
            expected,
        )
        assert np.abs(evaluation.scores[~evaluation.wrong]).min() == pytest.approx(1)


def test_iplp_is_suboptimal_on_two_published_models():
    suboptimal = {
        (table, columns): (errors, expected)
        for table in MINIMA
        for columns, sample, expected in iterate_paper_models(table)
        if (errors := count_fit_errors("revised-iplp", sample)) != expected
    }
    assert suboptimal == {("banknote", (0, 1, 3)): (14, 13), ("banknote", (0, 2, 3)): (14, 13)}


@pytest.mark.parametrize("solver", ["builtin", "highs"])
@pytest.mark.parametrize("seed", range(12))
def test_iplp_matches_enumeration_under_hard_rows(seed, solver):
    X, y, weight = make_small_table(seed)
    sample = make_sample(X, y, weight)
    matrix = (2 * y - 1)[:, None] * np.c_[X, np.ones(len(X))]
    margins = (2 * y - 1) * get_fit_function("revised-lp")(sample, solver=solver).rule.scores(X)
    expected = compute_min_removal_cost(
        matrix, np.ones(len(X)), weight, np.flatnonzero(margins < 1 - 1e-6)
    )
    assert count_fit_errors("revised-iplp", sample, solver=solver) == expected


@pytest.mark.parametrize("solver", ["builtin", "highs"])
@pytest.mark.parametrize("seed", range(12))
def test_ip_matches_enumeration_over_both_intercepts(seed, solver):
    X, y, weight = make_small_table(seed)
    sign = 2.0 * y - 1
    sample = make_sample(X, y, weight)
    expected = min(
        compute_min_removal_cost(sign[:, None] * X, -intercept * sign, weight, range(len(X)))
        for intercept in (1, -1)
    )
    fit = get_fit_function("ip")(sample, solver=solver)
    assert abs(fit.rule.intercept) == 1
    assert fit.details["objective"] == expected == weight[sign * fit.rule.scores(X) < -1e-9].sum()
    strict_errors = weight[sign * fit.rule.scores(X) < 1e-9].sum()
    assert count_errors(fit.rule, sample) == strict_errors
    assert any(note.code == "boundary_counted_correct" for note in fit.notes) == (
        strict_errors > expected
    )


@pytest.mark.parametrize("seed", range(40))
def test_ip_completes_on_binary_columns(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(30) % 2
    X = 1.0 * (rng.normal(size=(30, 4)) + y[:, None] * (seed % 2) > 0.3)
    fit = get_fit_function("ip")(make_sample(X, y))
    assert fit.complete
    assert fit.details["objective"] == np.sum((2 * y - 1) * fit.rule.scores(X) < -1e-9)


@pytest.mark.parametrize("name", NUMERIC_CASES)
@pytest.mark.parametrize("method", MODELS)
def test_errors_are_invariant_to_units(method, name):
    X, y = load_case(name)
    errors = count_fit_errors(method, make_sample(X, y))
    expected = EXPECTED[name]["mnm"]
    assert errors == expected if method == "revised-ip" else errors >= expected
    is_first_column = np.arange(X.shape[1]) == 0
    transformations = [
        X * np.where(is_first_column, 1e-9, 1),
        X * np.where(is_first_column, 1e9, 1e-3),
    ]
    if method != "ip":
        transformations += [
            X + 1e6 * is_first_column,
            (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-3),
        ]
    assert [
        count_fit_errors(method, make_sample(transformed, y)) for transformed in transformations
    ] == [errors] * len(transformations)


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize(("prefix", "column"), [("01", "dose"), ("02", "x3"), ("22", "total")])
def test_dependent_column_is_reported_and_has_no_effect(method, prefix, column):
    path = next(CASES.glob(f"{prefix}*"))
    names = [name for name in path.read_text().splitlines()[0].split(",") if name != "y"]
    sample = make_sample(*load_case(prefix), features=names)
    reduced = sample.take_columns([index for index, name in enumerate(names) if name != column])
    assert count_fit_errors(method, sample) == count_fit_errors(method, reduced)
    assert repr(column) in " ".join(get_fit_function(method)(sample).notes)


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("solver", ["builtin", "highs"])
def test_constant_columns_give_majority_rule(method, solver):
    sample = make_sample(np.full((5, 2), 3.0), [0, 1, 1, 0, 1])
    assert count_fit_errors(method, sample, solver=solver) == 2


def test_both_solvers_minimize_class_costs():
    sample = make_sample(*load_case("12"), costs={"B": 18})
    assert (
        count_fit_errors("revised-ip", sample)
        == count_fit_errors("revised-ip", sample, solver="highs")
        == 13
    )


def test_highs_matches_iris_minima_without_proof():
    for _, sample, expected in list(iterate_paper_models("iris"))[-5:]:
        fit = get_fit_function("revised-ip")(sample, solver="highs")
        assert count_errors(fit.rule, sample) == expected
        assert (fit.solution, fit.details["m_bound"]) == (None, False)


def test_binding_big_m_is_reported():
    sample = make_sample(*load_case("20"))
    highs, builtin = (
        get_fit_function("revised-ip")(sample, solver=solver) for solver in ("highs", "builtin")
    )
    assert (count_errors(highs.rule, sample), highs.details["m_bound"]) == (5, True)
    assert "big_m_binding" in [note.code for note in highs.notes]
    assert count_errors(builtin.rule, sample) == 2
    assert builtin.details["m_needed"] > 1e6


def test_binding_big_m_gives_fit_warning():
    with pytest.warns(cutline.FitWarning, match="M = 10000 bound the solution"):
        cutline.RevisedIPOLDF(solver="highs").fit(*load_case("20"))


@pytest.mark.parametrize("method", ["ip", "revised-ip", "revised-iplp"])
@pytest.mark.parametrize("solver", ["builtin", "highs"])
def test_time_limit_returns_incumbent_with_status(method, solver):
    sample = make_sample(*NOISE)
    fit = get_fit_function(method)(sample, solver=solver, time_limit=0.1)
    assert (fit.complete, fit.details["status"]) == (False, "time limit")
    assert count_errors(fit.rule, sample) <= 150


@pytest.mark.parametrize("method", ["ip", "revised-ip", "revised-iplp"])
def test_long_search_reports_progress(method):
    sample = make_sample(*NOISE)
    updates = []
    get_fit_function(method)(sample, time_limit=0.4, progress=updates.append)
    assert 0 <= updates[-1].lower_bound < updates[-1].errors <= 150


@pytest.mark.parametrize("solver", ["builtin", "highs"])
def test_interrupt_returns_incumbent(solver):
    sample = make_sample(*NOISE)
    get_fit_function("revised-iplp")(sample, solver=solver, time_limit=0.05)  # warm-up
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    fit = get_fit_function("revised-iplp")(sample, solver=solver, time_limit=20)
    timer.cancel()
    assert fit.details["status"] == "interrupted"
    assert count_errors(fit.rule, sample) <= 150


@pytest.mark.parametrize(
    "option", [{"big_m": 1}, {"big_m": np.nan}, {"solver": "lingo"}, {"time_limit": -1}]
)
@pytest.mark.parametrize("method", MODELS)
def test_invalid_option_is_named_in_error(method, option):
    with pytest.raises(InputError, match=next(iter(option))):
        get_fit_function(method)(make_sample(*load_case("06")), **option)
