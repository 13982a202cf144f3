"""The certificate of a pairwise vote: a claim, then the two-class certificate of each pair."""

import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from cutline.certificates.checker.file import (
    CHECKSUM_CHUNK_BYTES,
    MAX_CLAIM_BYTES,
    SIGNATURE,
    make_format_error,
    open_certificate,
    verify_checksum,
)
from cutline.certificates.checker.steps import CertificateError
from cutline.certificates.checker.table import find_correct_rows
from cutline.core.rule import PairwiseRule
from cutline.core.sample import Sample
from cutline.runtime.files import PathName

PAIRWISE_HEADER = SIGNATURE + b"pairs 1\n"


class PairwiseClaim(NamedTuple):
    """The JSON object on line 2. The field names are its keys."""

    classes: list[str]
    options: dict[str, Any]  # keywords of `read_dataset`
    priority: list[int]  # resolves tied votes
    permutation: list[int]  # pairs each class with another, or with itself, for the lower bound
    sizes: list[int]  # in bytes, of each pair's certificate


def read_pairwise_claim(path: PathName) -> PairwiseClaim | None:
    """Return the claim after checking the file's checksum, or None for another kind of file."""
    with open_certificate(path) as file:
        if file.read(len(PAIRWISE_HEADER)) != PAIRWISE_HEADER:
            return None
        verify_checksum(file)
        try:
            claim = PairwiseClaim(**json.loads(file.readline(MAX_CLAIM_BYTES)))
        except ValueError, TypeError, RecursionError:
            raise make_format_error("its claim is truncated, too long or malformed") from None
    if not _is_valid_claim(claim):
        raise make_format_error("its classes, priority, permutation or sizes do not agree")
    return claim


def check_class_count(claim: PairwiseClaim | None, sample: Sample) -> None:
    """`claim` is None for a certificate of two classes."""
    class_count = 2 if claim is None else len(claim.classes)
    if class_count != len(sample.classes):
        raise CertificateError(
            f"The table differs: the certificate is for {class_count} classes, and the table has "
            f"{len(sample.classes)}."
        )


def extract_pair_certificates(path: PathName, claim: PairwiseClaim) -> Iterator[Path]:
    """Yield a temporary file that holds each pair's certificate in turn."""
    with open_certificate(path) as file, tempfile.TemporaryDirectory() as directory:
        file.seek(len(PAIRWISE_HEADER))
        file.readline(MAX_CLAIM_BYTES)
        pair_path = Path(directory, f"A pair in {Path(path).name}")
        for size in claim.sizes:
            with open(pair_path, "wb") as pair_file:
                _copy_bytes(file, pair_file, size)
            yield pair_path


def compute_vote_cost(rule: PairwiseRule, sample: Sample) -> float:
    """Return the cost of the rows whose class can lose if their boundary votes go against it."""
    class_count = len(sample.classes)
    sure_votes = np.zeros((len(sample.X), class_count), np.int64)
    possible_votes = np.full_like(sure_votes, class_count - 1)
    entries = np.column_stack((rule.coef, rule.intercept))
    for (first, second), pair_rule in zip(
        combinations(range(class_count), 2), entries, strict=True
    ):
        for winner, loser, sign in ((first, second, -1.0), (second, first, 1.0)):
            is_won = find_correct_rows(pair_rule, sample.X, np.full(len(sample.X), sign))
            sure_votes[:, winner] += is_won
            possible_votes[:, loser] -= is_won
    own_entries = np.arange(len(sample.X)), sample.class_indices
    own_ranks = (class_count * sure_votes + rule.priority)[own_entries]
    other_ranks = class_count * possible_votes + rule.priority
    other_ranks[own_entries] = -1
    return math.fsum(sample.row_cost[own_ranks <= other_ranks.max(axis=1)].tolist())


def compute_permutation_bound(
    claim: PairwiseClaim, pair_bounds: Sequence[float], sample: Sample
) -> float:
    """Return half the sum of the bounds of the pairs (i, permutation[i])."""
    pairs = combinations(range(len(claim.classes)), 2)
    bound = Fraction()
    for (first, second), pair_bound in zip(pairs, pair_bounds, strict=True):
        use_count = (claim.permutation[first] == second) + (claim.permutation[second] == first)
        bound += use_count * Fraction(pair_bound) / 2
    return float(bound if (sample.row_cost % 1).any() else math.ceil(bound))


def _is_valid_claim(claim: PairwiseClaim) -> bool:
    integer_lists = (claim.priority, claim.permutation, claim.sizes)
    if not all(type(values) is list for values in (claim.classes, *integer_lists)):
        return False
    class_indices = list(range(len(claim.classes)))
    return (
        type(claim.options) is dict
        and all(type(value) is int and value >= 0 for values in integer_lists for value in values)
        and len(class_indices) > 2
        and sorted(claim.priority) == sorted(claim.permutation) == class_indices
        and len(claim.sizes) == math.comb(len(class_indices), 2)
    )


def _copy_bytes(source: BinaryIO, target: BinaryIO, byte_count: int) -> None:
    while byte_count and (chunk := source.read(min(byte_count, CHECKSUM_CHUNK_BYTES))):
        byte_count -= target.write(chunk)
