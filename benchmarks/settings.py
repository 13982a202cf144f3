"""The command-line options that every suite receives."""

from dataclasses import dataclass
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).parents[1]
SHARED_DATA_DIRECTORY = REPOSITORY_ROOT.parent / "shared/data"
DEFAULT_COMMIT = "0251085"


@dataclass(frozen=True)
class Settings:
    data_directory: Path | None  # clean CSV tables, with the label last
    prototype_directory: Path | None  # contains prototype.py
    tables: tuple[str, ...]  # empty for the suite's default
    baselines: tuple[str, ...]  # empty for the suite's default
    commit: str  # the revision that the "commit" baseline runs
    time_limit: float  # seconds per solver and table
    census_limits: tuple[float, float]  # a short and a long time limit
    max_ratio: float  # in the peers suite, a baseline stops at this multiple of cutline's time
    jobs: tuple[str, ...]  # of the regression suite; empty for all
    quick: bool  # small sizes, as a smoke test
    output_directory: Path
