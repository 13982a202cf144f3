"""Write the certificates of all pairs of classes as one file."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from cutline.certificates.checker.file import CHECKSUM_CHUNK_BYTES
from cutline.certificates.checker.pairwise import PAIRWISE_HEADER, PairwiseClaim
from cutline.core.pairwise_solution import PairwiseSolution
from cutline.core.sample import Sample
from cutline.core.solution import Solution
from cutline.pairwise.bound import (
    build_bound_matrix,
    compute_multiclass_bound,
    find_best_permutation,
)
from cutline.runtime.files import PathName, atomic_write

# Writes a two-class certificate, and returns its certified bound.
type PairWriter = Callable[[Path, Sample, Solution], float]


def write_pairwise_certificate(
    path: PathName,
    sample: Sample,
    solution: PairwiseSolution,
    table_options: Mapping[str, Any],
    write_pair: PairWriter,
) -> float:
    """Certify each pair of `solution`, and return the certified bound for k-class rules."""
    pairs = solution.rule.pairs
    with tempfile.TemporaryDirectory() as directory:
        pair_paths = [Path(directory, str(index)) for index in range(len(pairs))]
        bounds = [
            write_pair(pair_path, sample.take_pair(*pair), pair_solution)
            for pair_path, pair, pair_solution in zip(
                pair_paths, pairs, solution.pairs, strict=True
            )
        ]
        permutation = find_best_permutation(build_bound_matrix(bounds, len(sample.classes)))
        claim = PairwiseClaim(
            classes=[str(label) for label in sample.classes],
            options=dict(table_options),
            priority=solution.rule.priority.tolist(),
            permutation=permutation.tolist(),
            sizes=[pair_path.stat().st_size for pair_path in pair_paths],
        )
        digest = hashlib.sha256()
        with atomic_write(path) as file:
            for chunk in _iterate_chunks(claim, pair_paths):
                digest.update(chunk)
                file.write(chunk)
            file.write(digest.digest())
    return min(solution.lower_bound, compute_multiclass_bound(bounds, sample))


def _iterate_chunks(claim: PairwiseClaim, pair_paths: Sequence[Path]) -> Iterator[bytes]:
    yield PAIRWISE_HEADER + json.dumps(claim._asdict()).encode() + b"\n"
    for pair_path in pair_paths:
        with open(pair_path, "rb") as file:
            while chunk := file.read(CHECKSUM_CHUNK_BYTES):
                yield chunk
