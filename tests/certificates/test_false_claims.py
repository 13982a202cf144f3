"""Forged certificates with valid checksums. Each must be rejected for its specific fault."""

from dataclasses import replace

import numpy as np
import pytest
from certificate_builder import CertificateBuilder
from enumeration import compute_minimum, generate_seeds, generate_small_table

from cutline import CertificateError
from cutline.certificates.checker.steps import Kind
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import make_sample
from cutline.exact.options import SearchOptions
from cutline.exact.solve import minimize_errors

STORED_NAMES = ("boxes", "conflicts", "packed", "sure", "signs", "cones")
parametrize_stored = pytest.mark.parametrize("name", STORED_NAMES)
parametrize_seeds = pytest.mark.parametrize("seed", generate_seeds(10))


@pytest.fixture
def assert_rejected(tmp_path):
    def verify_and_get_failed_step(builder, reason=None):
        with pytest.raises(CertificateError, match=reason) as exception_info:
            builder.verify(tmp_path)
        return exception_info.value.step

    return verify_and_get_failed_step


@parametrize_seeds
@pytest.mark.parametrize("field", ["X", "class_indices", "weight"])
def test_changed_cell_label_or_weight_is_rejected(assert_rejected, field, seed):
    builder = CertificateBuilder.load_stored("boxes")
    values = getattr(builder.sample, field).copy()
    index = np.random.default_rng(seed).integers(values.size)
    old_value = values.flat[index]
    is_label = field == "class_indices"
    values.flat[index] = not old_value if is_label else np.nextafter(old_value, np.inf)
    builder.sample = replace(builder.sample, **{field: values})
    assert_rejected(builder, "The table differs")


def test_missing_row_or_changed_cost_is_rejected(assert_rejected):
    builder = CertificateBuilder.load_stored("boxes")
    assert_rejected(replace(builder, sample=builder.sample.take_rows(np.arange(46))), "for 47")
    assert_rejected(
        replace(builder, sample=replace(builder.sample, costs=(1.0, 2.0))), "table differs"
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"errors": 9.0}, "recount"),
        ({"errors": 11.0}, "recount"),
        ({"errors": 9.0, "bound": 9}, "recount"),
        ({"errors": 11.0, "bound": 11}, "recount"),
        ({"bound": 9}, "called optimal"),
        ({"bound": 11}, "claim fails"),
        ({"bound": -1}, "out of range"),
        ({"bound": 10**400}, "out of range"),
        ({"unit": 2.0}, "claim fails"),
        ({"unit": 10.0, "bound": 1}, "unit"),
        ({"unit": 2.0**-70}, "claim fails"),
        ({"rule": [1.0] * 6}, "recount"),
    ],
)
def test_inconsistent_claim_is_rejected(assert_rejected, changes, reason):
    builder = CertificateBuilder.load_stored("boxes")
    builder.update_claim(**changes)
    assert_rejected(builder, reason)


@parametrize_stored
def test_raised_bound_fails_in_step(assert_rejected, name):
    builder = CertificateBuilder.load_stored(name)
    builder.raise_bound()
    assert assert_rejected(builder, "Step")


@parametrize_stored
def test_deleted_structural_step_is_rejected(assert_rejected, name):
    original = CertificateBuilder.load_stored(name)
    for index in set(range(len(original.steps))) - set(
        original.find_steps(Kind.NARROW, Kind.CONFLICTS)
    ):
        assert_rejected(
            replace(original, steps=original.steps[:index] + original.steps[index + 1 :]), "Step"
        )


@parametrize_stored
def test_truncated_or_extended_proof_is_rejected(assert_rejected, name):
    original = CertificateBuilder.load_stored(name)
    for count in range(len(original.steps)):
        assert (
            assert_rejected(replace(original, steps=original.steps[:count]), "is missing")
            == count + 1
        )
    assert_rejected(
        replace(original, steps=[*original.steps, original.steps[-1]]), "follows a tree"
    )


@parametrize_stored
def test_overlapping_conflicts_are_rejected(assert_rejected, name):
    for index in CertificateBuilder.load_stored(name).find_steps(Kind.LEAF, Kind.CONFLICTS):
        builder = CertificateBuilder.load_stored(name)
        kind, integers, reals = builder.steps[index]
        count = (len(integers) - len(reals)) // 2
        if count > 2:
            parts = np.split(integers, (count, 2 * count))
            builder.steps[index] = [
                kind,
                np.hstack([np.tile(part, 5) for part in parts]),
                np.tile(reals, 5),
            ]
            assert assert_rejected(builder, "overlap") == index + 1 + (kind == Kind.CONFLICTS)


def iterate_pair_steps():
    """Yield a new builder, the step number and the three fields of each step with pairs."""
    for index in CertificateBuilder.load_stored("boxes").find_steps(Kind.CLOSED, Kind.NARROW):
        builder = CertificateBuilder.load_stored("boxes")
        if len(builder.steps[index][1]):
            yield builder, index + 1, builder.steps[index][1].reshape(3, -1)


def test_overlapping_pairs_are_rejected(assert_rejected):
    for builder, number, pair_fields in iterate_pair_steps():
        pair_fields[2, 0] += 5
        assert assert_rejected(builder, "overlap") == number


def test_overflowing_amounts_are_rejected(assert_rejected):
    builder, number, pair_fields = next(iterate_pair_steps())
    builder.steps[number - 1][1] = np.c_[
        pair_fields, np.tile([*pair_fields[:2, :1], [2**62]], 4)
    ].ravel()
    assert assert_rejected(builder, "malformed") == number


def test_pair_of_one_class_is_rejected(assert_rejected):
    for builder, number, pair_fields in iterate_pair_steps():
        pair_fields[1, 0] = pair_fields[0, 0]
        assert assert_rejected(builder, "both points") == number


@parametrize_seeds
def test_changed_multiplier_is_rejected(assert_rejected, seed):
    builder, rng = CertificateBuilder.load_stored("conflicts"), np.random.default_rng(seed)
    index = rng.choice(
        [index for index in builder.find_steps(Kind.LEAF) if len(builder.steps[index][2])]
    )
    builder.steps[index][2][0] *= 1e6
    assert assert_rejected(builder, "conflict 1 is not shown") == index + 1


@pytest.mark.parametrize("seed", generate_seeds(40))
def test_proof_is_rejected_for_table_with_lower_minimum(assert_rejected, tmp_path, seed):
    """The fingerprint and the recount are updated, so the steps themselves must fail."""
    X, positive, weight = generate_small_table(seed)
    sample, rng = make_sample(X, positive, np.ceil(weight)), np.random.default_rng(seed)
    min_errors, path = compute_minimum(X, positive, sample.weight), tmp_path / "proof"
    tables = []
    for row in rng.integers(2, len(X), 4):
        cell, label, reduced_weight = X.copy(), positive.copy(), sample.weight.copy()
        cell[row, 0], label[row], reduced_weight[row] = rng.integers(-50, 50), not label[row], 0
        tables += [
            (cell, positive, sample.weight),
            (X, label, sample.weight),
            (X, positive, reduced_weight),
        ]
    easier_samples = [
        make_sample(*table) for table in tables if compute_minimum(*table) < min_errors
    ]
    for engine in ("conflicts", "boxes", "cones"):
        solution = minimize_errors(sample, SearchOptions(engine=engine))
        write_certificate(path, sample, solution)
        for other, increment in [(sample, 1), *((other, 0) for other in easier_samples)]:
            builder = CertificateBuilder.load_file(path, other)
            builder.raise_bound(increment)
            assert_rejected(builder, "Step")


@parametrize_stored
@pytest.mark.parametrize("seed", generate_seeds(3))
def test_mutated_step_never_crashes_or_proves_false_bound(assert_rejected, tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        builder = CertificateBuilder.load_stored(name)
        step = builder.steps[rng.integers(len(builder.steps))]
        part = rng.integers(3)
        if not part:
            step[0] = rng.integers(len(Kind))
        elif rng.random() < 0.3 or not len(step[part]):
            step[part] = np.resize(step[part], rng.integers(len(step[part]) + 3))
        else:
            values = ([0, 1, 3, 46, 47, 2**31, 2**63 - 1], [0, -1, 1e-320, 1e308, -1e308])[part - 1]
            step[part][rng.integers(len(step[part]))] = rng.choice(values)
        try:
            assert builder.verify(tmp_path).lower_bound == builder.claim.errors
        except CertificateError:
            builder.raise_bound()
            assert_rejected(builder)
