"""Whole commands on large files, against the same job in pandas and scikit-learn."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.generators import generate_gaussians
from benchmarks.settings import Settings
from benchmarks.timing import Speedup
from cutline.core.results import ResultTable

ROUNDS = 3
# A child's peak memory starts at its parent's, so a small process starts each command.
LAUNCHER = """
import json, resource, subprocess, sys, time
start_time = time.perf_counter()
stdout = subprocess.run(sys.argv[1:], check=True, capture_output=True, text=True).stdout
seconds = time.perf_counter() - start_time
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), stdout]))
"""
BASELINE_FIT = """
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
X = pd.{reader}.dropna()
y = X.pop("y")
X = pd.get_dummies(X, drop_first=True)
print((LinearDiscriminantAnalysis().fit(X, y).predict(X) != y).sum())
"""
BASELINE_PREDICT = """
import json, numpy as np, pandas as pd
saved = json.load(open({rule!r}))
table = pd.read_csv({source!r})
X = table[[entry["column"] for entry in saved["coding"]]].to_numpy()
score = X @ saved["rule"]["coef"] + saved["rule"]["intercept"]
table["predicted"], table["score"] = np.array(saved["classes"])[(score > 0).astype(int)], score
table.to_csv({output!r}, index=False)
"""


class ProcessRun(NamedTuple):
    seconds: float
    megabytes: float
    stdout: str


def run_interleaved(arguments: list[str], program: str, rounds: int) -> list[ProcessRun]:
    """Return the fastest run of cutline with `arguments`, and of the baseline `program`."""
    commands = [sys.executable, "-m", "cutline", *arguments], [sys.executable, "-c", program]
    runs = [[run_process(command) for command in commands] for _ in range(rounds)]
    return [min(command_runs) for command_runs in zip(*runs, strict=True)]


def run_process(command: list[str]) -> ProcessRun:
    return ProcessRun(
        *json.loads(subprocess.check_output([sys.executable, "-c", LAUNCHER, *command]))
    )


def make_frame(row_count: int, column_count: int) -> pd.DataFrame:
    X, y = generate_gaussians(row_count, column_count)
    table = pd.DataFrame(X.round(6), columns=[f"x{index + 1}" for index in range(column_count)])
    return table.assign(y=np.array(["control", "case"])[y])


def iterate_files(directory: Path, row_count: int) -> Iterator[tuple[str, Path, str]]:
    """Yield a title, a file, and the pandas call that reads it. The first is the plain CSV."""
    table = make_frame(row_count, 10)
    path = directory / "table"
    table.to_csv(path, index=False)
    yield f"CSV, {row_count:,} x 10", path, f"read_csv({str(path)!r})"
    variant_path = directory / "other"
    survey = table.assign(
        x1=pd.cut(table.x1, 4, labels=list("abcd")), x2=table.x2.mask(table.x3 > 2)
    )
    survey.to_csv(variant_path, index=False, sep=";", decimal=",")
    reader = f"read_csv({str(variant_path)!r}, sep=';', decimal=',')"
    yield (
        f"CSV with decimal commas, text and missing values, {row_count:,} x 10",
        variant_path,
        reader,
    )
    table.to_parquet(variant_path)
    yield f"Parquet, {row_count:,} x 10", variant_path, f"read_parquet({str(variant_path)!r})"
    table[: row_count // 20].to_excel(workbook_path := directory / "book.xlsx", index=False)
    yield (
        f"xlsx, {row_count // 20:,} x 10",
        workbook_path,
        f"read_excel({str(workbook_path)!r}, engine='calamine')",
    )
    table[: row_count // 50].to_csv(variant_path, index=False)
    yield f"CSV, {row_count // 50:,} x 10", variant_path, f"read_csv({str(variant_path)!r})"


def make_result_row(title: str, cutline_run: ProcessRun, baseline_run: ProcessRun) -> list:
    speedup = str(Speedup(baseline_run.seconds / cutline_run.seconds))
    return [
        title,
        cutline_run.seconds,
        baseline_run.seconds,
        speedup,
        round(cutline_run.megabytes),
        round(baseline_run.megabytes),
    ]


def run_suite(settings: Settings) -> Iterator[ResultTable]:
    row_count, rounds = (5_000, 1) if settings.quick else (1_000_000, ROUNDS)
    columns = ["File", "cutline (s)", "Baseline (s)", "Speedup", "cutline (MB)", "Baseline (MB)"]
    with TemporaryDirectory() as name:
        directory = Path(name)
        results = []
        rule, source, output = (str(directory / part) for part in ("rule", "table", "out.csv"))
        for title, path, reader in iterate_files(directory, row_count):
            fit = ["fit", str(path), "--target", "y", "--method", "fisher"]
            cutline_run, baseline_run = run_interleaved(
                fit, BASELINE_FIT.format(reader=reader), rounds
            )
            save_options = [] if results else ["--save", rule]
            json_output = run_process(
                [sys.executable, "-m", "cutline", *fit, *save_options, "--json"]
            ).stdout
            results.append(
                [
                    *make_result_row(title, cutline_run, baseline_run),
                    json.loads(json_output)["errors"],
                    int(baseline_run.stdout),
                ]
            )
        yield ResultTable(
            "cutline fit --method fisher",
            [*columns, "Errors", "Baseline's errors"],
            results,
            "The baseline is pandas with scikit-learn's LDA. Times and memory are per process.",
        )
        program = BASELINE_PREDICT.format(rule=rule, source=source, output=output)
        runs = run_interleaved(["predict", rule, source, "--output", output], program, rounds)
        note = "The baseline reads, scores and writes with pandas."
        yield ResultTable("cutline predict", columns, [make_result_row(results[0][0], *runs)], note)
