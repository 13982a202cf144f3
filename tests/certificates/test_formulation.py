"""Certificates under objectives and constraints: true claims verify, and forged ones fail."""

from dataclasses import dataclass

import numpy as np
import pytest
from certificate_builder import write_steps
from constrained_enumeration import generate_constrained_case
from enumeration import generate_gaussians, generate_seeds

import cutline
from cutline.certificates.checker.file import Claim, open_certificate, read_claim, read_steps
from cutline.certificates.checker.steps import Kind
from cutline.core.evaluation import evaluate_rule
from cutline.core.sample import make_sample

X, Y = generate_gaussians(50, 3, seed=0)


@dataclass
class Certificate:
    claim: Claim
    steps: list

    def verify(self, path, X, y, weight=None):
        write_steps(path, self.claim, [(s.kind, s.integers, s.reals) for s in self.steps])
        return cutline.verify(path, X, y, weight, **self.claim.formulation)


def create_certificate(path, X, y, **options):
    solution = cutline.certify(path, X, y, n_jobs=1, **options)
    assert solution.optimal
    with open_certificate(path) as file:
        return Certificate(read_claim(file), list(read_steps(file, X.size)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rule.proof"


@pytest.mark.parametrize("seed", generate_seeds(80))
def test_certificate_verifies_constrained_minimum(seed, path):
    X, positive, weight, options = generate_constrained_case(seed)
    solution = cutline.certify(path, X, positive, weight, n_jobs=1, **options)
    verified = cutline.verify(path, X[::-1], positive[::-1], weight[::-1], **options)
    assert solution.optimal
    assert verified.optimal
    assert verified.errors == solution.errors
    assert verified.objective_value == solution.objective_value
    assert verified.lower_bound == pytest.approx(solution.lower_bound, rel=1e-12)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "min_sensitivity"),
        ({"min_sensitivity": 0.8}, "min_sensitivity"),
        ({"min_sensitivity": 0.9, "signs": [1, 0, 0]}, "signs"),
    ],
)
def test_verify_rejects_other_constraints(options, name, path):
    cutline.certify(path, X, Y, min_sensitivity=0.9)
    with pytest.raises(cutline.CertificateError, match=f"problem differs: {name}"):
        cutline.verify(path, X, Y, **options)


@pytest.mark.parametrize(
    ("options", "relaxed"),
    [
        ({"min_sensitivity": 1.0}, {"min_sensitivity": 0.8}),
        ({"min_specificity": 1.0}, {"min_specificity": 0.7}),
        ({"signs": [-1, -1, 0]}, {"signs": [0, 0, 1]}),
        ({"signs": [-1, -1, -1]}, {"signs": [1, 1, 1]}),
        ({"max_features": 1}, {"max_features": 2}),
    ],
)
def test_proof_fails_for_relaxed_constraints(options, relaxed, path):
    """The zero rule meets any signs, and the original rule the other relaxations."""
    certificate = create_certificate(path, X, Y, **options)
    assert cutline.solve(X, Y, **relaxed).objective_value < certificate.claim.bound
    certificate.claim = certificate.claim._replace(formulation=relaxed)
    if "signs" in relaxed:
        certificate.claim = certificate.claim._replace(
            rule=[0.0] * 4, errors=float(len(Y)), optimal=False
        )
    with pytest.raises(cutline.CertificateError, match="Step"):
        certificate.verify(path, X, Y)


@pytest.mark.parametrize("seed", generate_seeds(12))
def test_proof_fails_for_raised_bound(seed, path):
    X, y = generate_gaussians(60, 2, seed)
    options = {"min_sensitivity": 0.9} | ({"signs": [1, -1]} if seed % 2 else {})
    certificate = create_certificate(path, X, y, **options)
    negative_count = float(np.count_nonzero(y == 0))
    certificate.claim = certificate.claim._replace(
        rule=[0.0, 0.0, 1.0], errors=negative_count, optimal=False
    )
    assert not certificate.verify(path, X, y).optimal
    certificate.claim = certificate.claim._replace(bound=certificate.claim.bound + 1)
    with pytest.raises(cutline.CertificateError, match="Step"):
        certificate.verify(path, X, y)


@pytest.mark.parametrize(
    "options", [{"min_sensitivity": 1.0}, {"signs": [-1, 0, 0]}, {"max_features": 1}]
)
def test_verify_rejects_infeasible_rule(options, path):
    certificate = create_certificate(path, X, Y, **options)
    rule = cutline.FisherDiscriminant().fit(X, Y).rule_
    errors = evaluate_rule(rule, make_sample(X, Y)).errors
    certificate.claim = certificate.claim._replace(
        rule=[*rule.coef.tolist(), float(rule.intercept)], errors=float(errors)
    )
    with pytest.raises(cutline.CertificateError, match=f"rule fails.*{next(iter(options))}"):
        certificate.verify(path, X, Y)


def test_max_features_needs_proof_of_every_subset(path):
    certificate = create_certificate(path, X, Y, max_features=2)
    starts = [index for index, step in enumerate(certificate.steps) if step.kind == Kind.PROBLEM]
    assert len(starts) == 3
    del certificate.steps[starts[-1] :]
    with pytest.raises(cutline.CertificateError, match="a subset has no proof"):
        certificate.verify(path, X, Y)


@pytest.mark.parametrize("multipliers", [(0, 1), (1, 2**61), (1,)])
def test_verify_rejects_malformed_multipliers(multipliers, path):
    certificate = create_certificate(path, X, Y, min_sensitivity=0.9)
    certificate.steps[0] = certificate.steps[0]._replace(integers=multipliers)
    with pytest.raises(cutline.CertificateError, match="PROBLEM"):
        certificate.verify(path, X, Y)


def test_certify_refuses_too_many_subsets(path, monkeypatch):
    monkeypatch.setattr("cutline.certificates.writer.formulation.MAX_SUBSETS", 2)
    with pytest.raises(cutline.InputError, match="max_features is 1, which allows 3 subsets"):
        cutline.certify(path, X, Y, max_features=1)
    assert not path.exists()
