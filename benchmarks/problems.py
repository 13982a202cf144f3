"""The stored tables that the search is timed on."""

import csv
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

import cutline
from benchmarks.settings import Settings


class Problem(NamedTuple):
    name: str
    X: np.ndarray
    y: np.ndarray  # 0 and 1
    best_known_errors: int | None = None
    is_proven: bool = False  # whether `best_known_errors` is listed as the minimum

    @property
    def size(self) -> str:
        return f"{len(self.X):,} x {self.X.shape[1]:,}"


def read_numeric_problem(path: Path) -> Problem:
    cells = np.loadtxt(path, str, delimiter=",", skiprows=1)
    labels = np.unique(cells[:, -1], return_inverse=True)[1]
    return Problem(path.name.partition(".")[0], cells[:, :-1].astype(float), labels)


def list_paper_models() -> list[Problem]:
    """Return every subset of the columns of iris and of the bank notes: 78 models."""
    models = []
    for name in ("iris", "banknote"):
        table = cutline.paper_table(name)
        y = table.positive.astype(int)
        column_count = table.X.shape[1]
        for size in range(1, column_count + 1):
            for columns in combinations(range(column_count), size):
                label = f"{name} {','.join(str(column + 1) for column in columns)}"
                models.append(Problem(label, table.X.take(columns, axis=1), y))
    return models


def select_table_paths(directory: Path, names: tuple[str, ...]) -> list[Path]:
    """Return the CSV files in `directory` with these `names`, or all if there are none."""
    paths = {path.stem: path for path in sorted(directory.glob("*.csv"))}
    if missing := set(names).difference(paths):
        raise click.UsageError(f"There is no {min(missing)}.csv in {directory}.")
    return [paths[name] for name in names or paths]


def iterate_data_problems(
    settings: Settings, default_names: tuple[str, ...] = ()
) -> Iterator[Problem]:
    """Yield the selected tables of --data or its `tables` directory, with their listed optima."""
    directory = settings.data_directory
    if directory is None:
        raise click.UsageError("This suite needs --data DIR.")
    if (directory / "tables").is_dir():
        directory /= "tables"
    optima = _read_optima(directory.parent / "optima.csv")
    for path in select_table_paths(directory, settings.tables):
        if settings.tables or not default_names or path.stem in default_names:
            yield read_numeric_problem(path)._replace(**optima.get(path.stem, {}))


def _read_optima(path: Path) -> dict[str, dict]:
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else ()
    return {
        row["table"]: {"best_known_errors": int(row["errors"]), "is_proven": row["proven"] == "yes"}
        for row in rows
    }
