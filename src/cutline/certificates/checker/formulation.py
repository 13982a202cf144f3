"""Check a claim under an objective or constraints, as one proof for each subset of predictors.

A floor becomes a cap on one class's weight, and a sign a point at infinity whose misclassification
alone reaches the bound. That demands a strict sign, which loses nothing: a small change to a rule
leaves its correct rows correct.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from cutline.certificates.checker.file import Claim
from cutline.certificates.checker.obligations import ProofObligations
from cutline.certificates.checker.steps import CertificateError, Kind, Step
from cutline.certificates.checker.table import (
    MAX_TOTAL_WEIGHT,
    Points,
    WeightCap,
    build_sorted_rows,
    find_correct_rows,
    merge_duplicates,
    split_fields,
)
from cutline.core.arrays import Floats
from cutline.core.formulation import Floor, Formulation
from cutline.core.sample import Sample

MAX_SUBSETS = 100_000


def list_proof_subsets(sample: Sample, formulation: Formulation) -> Iterator[list[int]]:
    """Yield the columns of each largest subset that `max_features` allows, in the file's order."""
    blocks = sample.list_predictor_columns()
    for subset in combinations(blocks, min(formulation.max_features or len(blocks), len(blocks))):
        yield sorted(column for block in subset for column in block)


def check_same_formulation(claim: Claim, formulation: Formulation) -> None:
    expected = dict.fromkeys(claim.formulation) | formulation.to_options()
    check_given_options(claim.formulation, expected)


def check_given_options(certified: dict[str, Any], expected: dict[str, Any]) -> None:
    """Raise `CertificateError` unless each of the `expected` options is the certified one."""
    for option, value in expected.items():
        if certified.get(option) != value:
            raise CertificateError(
                f"The problem differs: {option[:40]} is {certified.get(option)!r:.200} in the "
                f"certificate, and {value!r:.200} here."
            )


def recount_objective(rule: Floats, sample: Sample, formulation: Formulation) -> float:
    """Check that `rule` meets the constraints, and return the cost of its errors that count."""
    coef = rule[:-1]
    if not formulation.has_valid_signs(coef):
        raise CertificateError("The rule fails: a coefficient violates signs.")
    used_count = sum(bool(coef[block].any()) for block in sample.list_predictor_columns())
    if used_count > (formulation.max_features or used_count):
        raise CertificateError(
            f"The rule fails: it has {used_count} predictors, over max_features."
        )
    is_misclassified = ~find_correct_rows(rule, sample.X, np.where(sample.positive, 1.0, -1.0))
    if floor := formulation.floor:
        if not floor.is_met(sample, is_misclassified):
            raise CertificateError(f"The rule fails: its {floor.metric} is below {floor.option}.")
        is_misclassified &= ~floor.find_capped_rows(sample)
    return math.fsum(formulation.apply_objective(sample).row_cost[is_misclassified].tolist())


def check_subset_proofs(
    claim: Claim,
    sample: Sample,
    formulation: Formulation,
    steps: Iterator[Step],
    progress: Callable[[int], None] | None,
) -> int:
    """Check that every subset has a proof of the claim's bound. Return the number of steps."""
    sections = _Sections(steps)
    weighted_sample = formulation.apply_objective(sample)
    for columns in list_proof_subsets(sample, formulation) if claim.bound else ():
        header = sections.read_header()
        points, bound = _build_points(
            header, claim, weighted_sample.take_columns(columns), formulation.take_columns(columns)
        )
        ProofObligations(points, sections.read_body(), progress).check_bound(bound)
    sections.check_end()
    return sections.step_count


class _Sections:
    """Splits the steps at each PROBLEM step."""

    def __init__(self, steps: Iterator[Step]) -> None:
        self._steps = steps
        self._next_step = next(steps, None)
        self.step_count = 0

    def read_header(self) -> Step:
        if self._next_step is None:
            number = self.step_count + 1
            raise CertificateError(f"Step {number} is missing: a subset has no proof.", number)
        step = self._take_step()
        step.check_condition(step.kind == Kind.PROBLEM, "a PROBLEM step must come first")
        return step

    def read_body(self) -> Iterator[Step]:
        while self._next_step is not None and self._next_step.kind != Kind.PROBLEM:
            yield self._take_step()

    def check_end(self) -> None:
        if self._next_step is not None:
            raise self._next_step.make_error("it follows the proof of the last subset")

    def _take_step(self) -> Step:
        step = self._next_step
        assert step is not None
        self.step_count = step.number
        self._next_step = next(self._steps, None)
        return step


def _build_points(
    header: Step, claim: Claim, sample: Sample, formulation: Formulation
) -> tuple[Points, int]:
    """Return the points of one subset, and the bound that they must have."""
    signs = np.array(formulation.signs or [0] * len(sample.features))
    header.check_lengths(2, int(np.count_nonzero(signs)))
    rows = build_sorted_rows(sample)
    if formulation.floor is None:
        points, objective_offset = merge_duplicates(rows, claim.unit)
        bound = claim.bound - objective_offset
    else:
        points, bound = _build_capped_points(header, claim, sample, formulation.floor, rows)
    header.check_condition(bound <= 0 or len(points.weight), "no point has a weight")
    if bound <= 0 or formulation.signs is None:
        return points, bound

    # A row of any length states the same sign. Omitting one, by a length of 0, is a relaxation.
    header.check_condition((header.reals >= 0).all())
    lengths = np.zeros(len(signs))
    lengths[signs != 0] = header.reals
    columns = np.flatnonzero(lengths)
    sign_rows = np.zeros((len(columns), len(signs) + 1))
    sign_rows[np.arange(len(columns)), columns] = (signs * lengths)[columns]
    divisor = int(np.gcd.reduce(points.weight))
    sign_weight = -(-bound // divisor) * divisor
    total_weight = int(points.weight.sum()) + len(columns) * sign_weight
    header.check_condition(total_weight < MAX_TOTAL_WEIGHT, "its weights are too large")
    signed_rows = np.vstack((points.signed_rows, sign_rows))
    weight = np.append(points.weight, np.full(len(columns), sign_weight))
    return Points(signed_rows, weight, points.cap), bound


def _build_capped_points(
    header: Step, claim: Claim, sample: Sample, floor: Floor, rows: Floats
) -> tuple[Points, int]:
    """Merge each class alone, and multiply its weights by its integer in `header`.

    A feasible rule below the claim's bound has a multiplied weight below the returned bound.
    """
    _, y, _ = split_fields(rows)
    classes = [merge_duplicates(rows[y == label], claim.unit)[0] for label in (-1, 1)]
    multipliers = header.integers.tolist()
    totals = [int(points.weight.sum()) for points in classes]
    header.check_condition(min(multipliers) > 0)
    total_weight = multipliers[0] * max(totals[0], 1) + multipliers[1] * max(totals[1], 1)
    header.check_condition(total_weight < MAX_TOTAL_WEIGHT, "its weights are too large")
    divisors = [max(int(np.gcd.reduce(points.weight)), 1) for points in classes]

    capped, other = floor.class_index, 1 - floor.class_index
    limit = floor.compute_cost_cap(sample, claim.unit)
    limit = (limit - limit % divisors[capped]) * multipliers[capped]
    header.check_condition(limit < MAX_TOTAL_WEIGHT, "its weights are too large")
    max_other_weight = (claim.bound - 1) // divisors[other] * divisors[other] * multipliers[other]
    points = Points(
        np.vstack([classes[capped].signed_rows, classes[other].signed_rows]),
        np.concatenate([classes[index].weight * multipliers[index] for index in (capped, other)]),
        WeightCap(1.0 if capped else -1.0, limit),
    )
    return points, limit + max_other_weight + 1
