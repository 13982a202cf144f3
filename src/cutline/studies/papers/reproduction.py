"""The result of a reproduction: the paper's claims with their verdicts, and the tables."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

from cutline.core.display import Reported
from cutline.core.results import ResultTable


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement of the paper. `holds` is None if the run is inconclusive."""

    claim: str
    holds: bool | None
    evidence: str


@dataclass(frozen=True, slots=True, repr=False)
class Reproduction(Reported):
    """A paper's study, repeated.

    Attributes
    ----------
    claims : list of Claim
    tables : dict of ResultTable
        The paper's tables or figures, by the stem of their file name.
    details : dict of ResultTable
        Long tables, which are written to files but not printed.
    studies : dict
        The results from which the tables and plots are built.
    """

    paper: str
    claims: list[Claim]
    tables: dict[str, ResultTable]
    details: dict[str, ResultTable]
    studies: dict[str, Any]
    notes: list[str]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return {
            "paper": self.paper,
            "seed": self.seed,
            "claims": [asdict(claim) for claim in self.claims],
            "tables": {
                name: [dict(zip(table.columns, row, strict=True)) for row in table.rows]
                for name, table in (self.tables | self.details).items()
            },
            "notes": self.notes,
        }


def combine_verdicts(verdicts: Collection[bool | None]) -> bool | None:
    """Return the conjunction of `verdicts` in three-valued logic, where None is unknown."""
    if False in verdicts:
        return False
    return None if None in verdicts else True
