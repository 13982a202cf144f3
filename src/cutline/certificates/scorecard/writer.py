"""Write the certificate of a scorecard."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from cutline.certificates.checker.table import compute_fingerprint
from cutline.certificates.scorecard.claim import (
    MAX_MULTIPLIER_EXPONENT,
    ScorecardClaim,
    format_claim,
)
from cutline.certificates.scorecard.verify import build_table_rows
from cutline.core.sample import Sample
from cutline.core.scorecard_solution import ScorecardSolution
from cutline.runtime.files import CERTIFICATE_FORMAT, PathName, atomic_write, check_replaceable


def write_scorecard_certificate(
    path: PathName,
    sample: Sample,
    solution: ScorecardSolution,
    table_options: Mapping[str, Any] | None = None,
) -> None:
    """Write the claim of `solution` on `sample`. `table_options` are those that read the file."""
    formulation = solution.formulation
    floor = formulation.floor
    exponent = round(math.log2(solution.multiplier))
    claim = ScorecardClaim(
        rows=len(sample.X),
        features=list(sample.features),
        classes=[str(label) for label in sample.classes],
        table=compute_fingerprint(build_table_rows(sample)),
        options=dict(table_options or {}),
        objective=formulation.objective if floor is None else floor.option,
        floor=0.0 if floor is None else floor.rate,
        candidates=list(solution.candidates),
        max_conditions=solution.size,
        max_points=solution.max_points,
        signs=list(formulation.signs or [0] * len(sample.features)),
        forced=[list(group) for group in solution.forced_groups],
        rule=solution.rule,
        objective_value=solution.objective_value,
        lower_bound=solution.lower_bound,
        multiplier_exponent=min(max(exponent, -MAX_MULTIPLIER_EXPONENT), MAX_MULTIPLIER_EXPONENT),
    )
    write_claim(path, claim)


def write_claim(path: PathName, claim: ScorecardClaim) -> None:
    content = format_claim(claim)
    check_replaceable(path, CERTIFICATE_FORMAT)
    with atomic_write(path) as file:
        file.write(content + hashlib.sha256(content).digest())
