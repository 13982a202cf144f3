"""Certificates of a partition bound: true ones verify, and forged ones do not."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from certificate_builder import CertificateBuilder
from enumeration import generate_seeds, generate_survey
from partitions import create_context, create_partition_bound, generate_wide_table

import cutline
from cutline.certificates.checker.steps import CertificateError, Kind
from cutline.certificates.checker.verify import verify_sample
from cutline.certificates.writer.certify import write_certificate
from cutline.core.sample import make_sample


def solve_by_partition(X, positive, weight, work_limit):
    """Return the sample, a solution whose proof is a partition, and the bound that it proves."""
    partition, problem, scale, rule = create_partition_bound(X, positive, weight)
    while partition.work < work_limit and not partition.is_finished:
        partition.run_round(rule, create_context())
    solution = cutline.solve(X, positive, weight, node_limit=1)
    bound = scale.unscale_bound(partition.lower_bound + problem.objective_offset, solution.errors)
    solution = replace(solution, proof_plan=partition.build_proof_plan())
    return make_sample(X, positive, weight), solution, bound


@pytest.fixture(scope="module")
def valid_certificate(tmp_path_factory):
    sample, solution, _ = solve_by_partition(*generate_wide_table(400), 30_000_000)
    path = tmp_path_factory.mktemp("partition") / "valid.proof"
    write_certificate(path, sample, solution)
    return CertificateBuilder.load_file(path, sample)


@pytest.fixture
def builder(valid_certificate):
    return deepcopy(valid_certificate)


def get_partition_fields(builder):
    """Return views of the set indices and of the bounds in the PARTITION step."""
    (index,) = builder.find_steps(Kind.PARTITION)
    return builder.steps[index][1][1:].reshape(2, -1)


@pytest.mark.parametrize("seed", generate_seeds(10))
def test_partition_bound_verifies(seed, tmp_path):
    sample, solution, expected = solve_by_partition(*generate_survey(seed, 400), 50_000_000)
    assert write_certificate(tmp_path / "a.proof", sample, solution) == expected
    assert verify_sample(tmp_path / "a.proof", sample).lower_bound == expected


def test_unreachable_part_bound_is_lowered(tmp_path):
    sample, solution, expected = solve_by_partition(*generate_survey(0, 400), np.inf)
    first, *others = solution.proof_plan.parts
    first = first._replace(plan=first.plan._replace(bound=first.plan.bound + 1))
    plan = solution.proof_plan._replace(bound=solution.proof_plan.bound + 1, parts=(first, *others))
    path = tmp_path / "a.proof"
    assert write_certificate(path, sample, replace(solution, proof_plan=plan)) == expected
    assert verify_sample(path, sample).lower_bound == expected


def test_unmodified_certificate_verifies(builder, tmp_path):
    assert builder.verify(tmp_path).lower_bound == builder.claim.bound > 0


def test_bound_above_sum_of_parts_is_rejected(builder, tmp_path):
    builder.raise_bound()
    with pytest.raises(CertificateError, match="add up to less"):
        builder.verify(tmp_path)


def test_inflated_part_bound_is_rejected(builder, tmp_path):
    builder.raise_bound(3)
    get_partition_fields(builder)[1, 0] += 3
    with pytest.raises(CertificateError, match=r"\((?!PARTITION)\w+\) fails"):
        builder.verify(tmp_path)


def test_repeated_part_is_rejected(builder, tmp_path):
    set_indices, _ = get_partition_fields(builder)
    set_indices[1] = set_indices[0]
    with pytest.raises(CertificateError, match="overlap"):
        builder.verify(tmp_path)


def test_point_in_two_parts_is_rejected(builder, tmp_path):
    first, second = (builder.steps[index] for index in builder.find_steps(Kind.SET)[:2])
    second[1] = np.union1d(second[1], first[1][:1])
    with pytest.raises(CertificateError, match="overlap"):
        builder.verify(tmp_path)


@pytest.mark.parametrize(("set_index", "message"), [(0, "proper subset"), (10**6, "malformed")])
def test_circular_or_undefined_part_is_rejected(builder, tmp_path, set_index, message):
    get_partition_fields(builder)[0, 0] = set_index
    with pytest.raises(CertificateError, match=message):
        builder.verify(tmp_path)


def test_part_without_proof_is_rejected(builder, tmp_path):
    del builder.steps[builder.find_steps(Kind.PARTITION)[0] + 1 :]
    with pytest.raises(CertificateError, match="not complete"):
        builder.verify(tmp_path)


def test_part_without_bound_is_rejected(builder, tmp_path):
    step = builder.steps[builder.find_steps(Kind.PARTITION)[0]]
    step[1] = step[1][:-1]
    with pytest.raises(CertificateError, match="malformed"):
        builder.verify(tmp_path)
