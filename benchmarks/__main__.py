"""Runs suites, prints their tables and writes them as JSON."""

import json
import math
import os
import platform
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import click

from benchmarks.settings import DEFAULT_COMMIT, Settings
from cutline.core.results import Cell, ResultTable

SUITES = (
    "best_subsets", "census", "certificates", "classical", "constraints", "evaluation", "grid",
    "models", "multiclass",
    "peers", "reading", "regression", "rows", "scorecards", "smooth", "startup",
    "studies", "surveys", "tables", "threads", "unproven",
)  # fmt: skip
DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
SECONDS = click.FloatRange(0, min_open=True)


def format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return "" if cell is None else str(cell)


def format_markdown(table: ResultTable) -> str:
    rows = [list(table.columns), *([format_cell(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows)
    return "\n".join([f"## {table.title}", "", *lines, "", table.note]).rstrip() + "\n"


def split_names(_context: click.Context, _option: click.Parameter, text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.split(",")))


@click.command(context_settings={"show_default": True})
@click.argument("suites", nargs=-1, required=True, type=click.Choice(SUITES))
@click.option("--data", "data_directory", type=DIRECTORY, help="CSV tables, with the label last.")
@click.option("--prototype", "prototype_directory", type=DIRECTORY, help="Contains prototype.py.")
@click.option("--tables", default="", callback=split_names, help="Only these tables: a,b.")
@click.option("--baselines", default="", callback=split_names, help="These baselines, or none.")
@click.option("--commit", default=DEFAULT_COMMIT, help="Git revision of the commit baseline.")
@click.option("--time-limit", default=60.0, type=SECONDS, help="Seconds per solver and table.")
@click.option(
    "--census-limits", default=(1.0, 10.0), type=(SECONDS, SECONDS), help="census: short, long."
)
@click.option("--max-ratio", default=math.inf, help="peers: limit as a multiple of cutline's time.")
@click.option("--jobs", default="", callback=split_names, help="regression: only these jobs: a,b.")
@click.option("--quick", is_flag=True, help="Small sizes, as a smoke test.")
@click.option(
    "--output-directory",
    default="build/benchmarks",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="For SUITE.json, plots and exported commits.",
)
def main(suites: tuple[str, ...], **options) -> None:
    """Time cutline beside its baselines, in one run on this machine."""
    settings = Settings(**options)
    settings.output_directory.mkdir(parents=True, exist_ok=True)
    machine = f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    for suite in suites:
        results = {"command": sys.argv[1:], "machine": machine, "tables": []}
        for table in import_module(f"benchmarks.{suite}").run_suite(settings):
            click.echo(format_markdown(table))
            results["tables"].append(asdict(table))
            text = json.dumps(results, indent=1, default=lambda number: number.item())
            (settings.output_directory / f"{suite}.json").write_text(text)


if __name__ == "__main__":
    main()
