"""The checker accepts every certificate that the search writes."""

import csv
import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from certificate_builder import STORED, SURVEY, CertificateBuilder
from datasets import CASES, SHARED, needs_shared, read_numeric_csv
from enumeration import compute_minimum, generate_seeds, generate_small_table, generate_survey

import cutline
from cutline.certificates.checker import box_bound
from cutline.certificates.checker.file import read_options
from cutline.certificates.checker.steps import Kind
from cutline.certificates.checker.verify import verify_sample
from cutline.certificates.writer import replay
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import Sample, make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors

ENGINES = (None, "conflicts", "boxes", "cones")
EXPECTED = json.loads((CASES / "expected.json").read_text())
PUBLIC_TABLES = """cryotherapy wdbc voicepath_704 haberman new_thyroid sepsis_975 transfusion
caesarian banknote_auth sonar skin_51433 breast_w bupa"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof"


def certify_and_verify(path, X, y, weight=None, **options):
    sample = make_sample(X, y, weight)
    solution = minimize_errors(sample, SearchOptions(n_jobs=1, **options))
    assert write_certificate(path, sample, solution) == solution.lower_bound
    verified = cutline.verify(path, X, y, weight)
    assert (verified.errors, verified.optimal) == (solution.errors, solution.optimal)
    assert verified.lower_bound == pytest.approx(solution.lower_bound, rel=1e-12)
    return verified


@pytest.mark.parametrize(
    ("name", "expected"),
    [("boxes", 10), ("conflicts", 10), ("packed", 10), ("signs", 15), ("sure", 10), ("cones", 13)],
)
def test_stored_certificates_verify(name, expected):
    """These files are never regenerated: they represent those that users keep.

    "cones" is of version 2, and the others of version 1.
    """
    path = STORED / f"{name}.proof"
    verified = verify_sample(path, cutline.read_dataset(SURVEY, **read_options(path)).sample)
    assert (verified.errors, verified.lower_bound, verified.optimal) == (expected, expected, True)


@pytest.mark.parametrize(
    ("name", "table_name", "options", "expected"),
    [
        ("constraints", "survey", {"min_sensitivity": 0.9, "max_features": 2}, (10, 8, True)),
        ("partition", "indicators", {}, (94, 39, False)),
    ],
)
def test_stored_certificates_of_several_trees_verify(name, table_name, options, expected):
    path = STORED / f"{name}.proof"
    dataset = cutline.read_dataset(STORED / f"{table_name}.csv", **read_options(path))
    verified = cutline.verify(path, dataset.X, dataset.y, **options)
    assert (verified.errors, verified.lower_bound, verified.optimal) == expected


def test_stored_certificates_cover_every_step_kind():
    names = ("packed", "sure", "cones", "constraints", "partition")
    builders = [CertificateBuilder.load_file(STORED / f"{name}.proof", None) for name in names]
    assert {step[0] for builder in builders for step in builder.steps} == set(Kind)


def test_stored_certificate_requires_sign_test(tmp_path, monkeypatch):
    monkeypatch.setattr(box_bound, "_find_valid_by_signs", lambda *_: False)
    with pytest.raises(cutline.CertificateError, match="both points"):
        CertificateBuilder.load_stored("signs").verify(tmp_path)


@pytest.mark.parametrize("name", ["iris", "banknote"])
def test_published_models_verify(path, name):
    table = cutline.paper_table(name)
    for size in range(1, len(table.features) + 1):
        for columns in combinations(range(len(table.features)), size):
            assert certify_and_verify(path, table.X[:, columns], table.positive).optimal


@pytest.mark.parametrize("name", [name for name in EXPECTED if EXPECTED[name]["mnm"] is not None])
def test_numeric_cases_verify(path, name):
    for engine in ENGINES:
        verified = certify_and_verify(path, *read_numeric_csv(CASES / name, "y"), engine=engine)
        assert (verified.lower_bound, verified.optimal) == (EXPECTED[name]["mnm"], True)


@needs_shared
@pytest.mark.parametrize("name", PUBLIC_TABLES.split())
def test_public_tables_verify(path, name):
    rows = csv.DictReader((SHARED / "optima.csv").read_text().splitlines())
    expected = next(int(row["errors"]) for row in rows if row["table"] == name)
    assert (
        certify_and_verify(path, *read_numeric_csv(SHARED / f"tables/{name}.csv")).lower_bound
        == expected
    )


@pytest.mark.parametrize("seed", generate_seeds(60))
def test_degenerate_weighted_tables_verify_in_any_units(path, seed):
    X, positive, weight = generate_small_table(seed)
    expected, rng = float(compute_minimum(X, positive, weight)), np.random.default_rng(seed)
    scale, shift = np.array([(1e-9, 0), (1e9, 0), (1, 1e6), (1, 0)])[
        rng.integers(4, size=len(X.T))
    ].T
    for engine in ENGINES:
        for table in (X, X / 10 * scale + shift):
            verified = certify_and_verify(path, table, positive, weight, engine=engine)
            assert (verified.errors, verified.optimal) == (expected, True)


@pytest.mark.parametrize("seed", generate_seeds(20))
def test_survey_tables_verify(path, seed):
    for engine in ENGINES:
        assert certify_and_verify(path, *generate_survey(seed, 80), engine=engine).optimal


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("nodes", [100, 3000])
def test_stopped_search_certifies_lower_bound(path, engine, nodes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 7)), rng.random(300) < 0.5
    verified = certify_and_verify(path, X, y, engine=engine, node_limit=nodes)
    assert not verified.optimal
    assert (engine not in ("boxes", "cones")) <= verified.lower_bound < verified.errors


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_replay_verifies_with_minimal_work_quantum_and_log(path, engine, monkeypatch):
    monkeypatch.setattr(replay, "_INITIAL_LOG_CAPACITY", 4)
    monkeypatch.setattr(replay, "_WORK_QUANTUM", 1)
    for seed in range(6):
        assert certify_and_verify(path, *generate_survey(seed, 80), engine=engine).optimal


def test_unreachable_bound_is_lowered(path):
    sample = make_sample(*generate_survey(1))
    solution = minimize_errors(sample)
    plan = solution.proof_plan._replace(bound=solution.proof_plan.bound + 1)
    solution = replace(solution, proof_plan=plan)
    assert write_certificate(path, sample, solution) == solution.errors
    assert verify_sample(path, sample).optimal


@pytest.mark.parametrize(
    ("seed", "engine", "columns"),
    [
        (67, "conflicts", lambda rng, X: np.exp(rng.normal(size=(len(X), 3)) * 8)),
        (49, "boxes", lambda rng, X: rng.normal(size=(len(X), 3)) @ rng.normal(size=(3, 30))),
        (8, "boxes", lambda rng, X: X[:, :3] * 1e-300),
    ],
    ids=["far apart", "many dependent", "tiny"],
)
def test_extreme_values_verify(path, seed, engine, columns):
    rng = np.random.default_rng(seed)
    X, positive, weight = generate_survey(seed + 1000, rng.choice([40, 100, 200]))
    assert certify_and_verify(path, columns(rng, X), positive, weight, engine=engine).optimal


def test_conflict_with_repeated_point_verifies(path):
    rng = np.random.default_rng(390)
    X, positive, weight = generate_survey(1390, rng.choice([40, 100, 200]))
    X[rng.integers(len(X)), 0] = 1e12
    assert certify_and_verify(path, X, positive, weight, engine="boxes").optimal


def test_widely_ranging_weights_verify(path):
    X, positive, weight = generate_survey(2)
    weight = weight * 10.0 ** np.random.default_rng(0).uniform(-12, 0, len(X))
    verified = certify_and_verify(path, X, positive, weight)
    assert verified.lower_bound <= verified.errors


def test_verification_is_invariant_to_row_order_and_positive_class(path):
    X, positive, weight = generate_survey(3)
    y, costs = np.where(positive, "a", "b"), {"a": 2.5}
    solution = cutline.certify(path, X, y, weight, costs=costs)
    verified = cutline.verify(path, X[::-1], y[::-1], weight[::-1], costs=costs)
    assert (verified.errors, verified.classes) == (solution.errors, ("a", "b"))
    assert np.array_equal(verified.rule.coef, solution.coef)
    other = Sample(X, positive, weight, ("b", "a"), (), costs=(1.0, 2.5))
    assert np.array_equal(verify_sample(path, other).rule.coef, -solution.coef)
