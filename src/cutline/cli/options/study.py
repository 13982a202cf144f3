"""What the study commands share: execution options, the list of methods, and progress."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from cutline.cli.console import print_message, track_progress
from cutline.cli.failures import EXIT_INTERRUPTED
from cutline.cli.options.method import (
    Command,
    MethodOptions,
    add_method_options,
    parse_job_count,
    parse_method_list,
)
from cutline.core.defaults import ALL_CORES
from cutline.methods import METHODS
from cutline.runtime.cluster import ClusterError
from cutline.studies.execution.checkpoint import CheckpointDirectoryError

# Maps a label to (name, options), which is a form of the studies' `method` argument.
type StudyMethods = dict[str, tuple[str, dict[str, Any]]]


@dataclass(frozen=True, slots=True)
class StudyLauncher:
    """Calls study functions with the command's --seed, --jobs, --scheduler and --checkpoint."""

    seed: int
    n_jobs: int
    scheduler: str | None
    checkpoint: Path | None

    def run_study[Result](
        self, study: Callable[..., Result], unit: str, methods: Iterable[str] = METHODS
    ) -> Result:
        """Call `study`, show its progress counted in `unit`, and exit on an interrupt."""
        try:
            return self._call_study(study, unit, methods)
        except KeyboardInterrupt:
            if self.checkpoint:
                print_message("Interrupted. The same command resumes from the checkpoint.")
            else:
                print_message("Interrupted. With --checkpoint DIR, a study can be resumed.")
            raise click.exceptions.Exit(EXIT_INTERRUPTED) from None

    def run_follow_up[Result](
        self, study: Callable[..., Result], unit: str, methods: Iterable[str]
    ) -> Result | None:
        """Call a second study without risking the first one's result; None if interrupted."""
        try:
            return self._call_study(study, unit, methods)
        except KeyboardInterrupt:
            print_message(f"Interrupted during the {unit}, which are omitted.")
            return None
        except ClusterError as error:
            print_message(f"{error} The study continues on this machine.")
            launcher = replace(self, scheduler=None)
        except CheckpointDirectoryError as error:
            print_message(f"{error} The study continues without it.")
            launcher = replace(self, checkpoint=None)
        return launcher.run_follow_up(study, unit, methods)

    def _call_study[Result](
        self, study: Callable[..., Result], unit: str, methods: Iterable[str]
    ) -> Result:
        uses_kernels = any(METHODS[method].uses_kernels for method in methods)
        with track_progress(kernels=uses_kernels) as show_progress:
            return study(
                seed=self.seed,
                n_jobs=self.n_jobs,
                scheduler=self.scheduler,
                checkpoint=self.checkpoint,
                progress=_ProgressReporter(show_progress, unit),
            )


def add_execution_options(command: Command) -> Command:
    """Add --seed, --jobs, --scheduler and --checkpoint, and pass them on as `launcher`."""

    @click.option("--seed", default=0, show_default=True, metavar="N", help="The random seed.")
    @click.option(
        "--jobs",
        "n_jobs",
        type=parse_job_count,
        metavar="N",
        help="Cores to use; all (-1) by default.",
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    @click.option(
        "--checkpoint",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Save completed replicates in this directory, and resume from them.",
    )
    @wraps(command)
    def run_command(
        *,
        seed: int,
        n_jobs: int | None,
        scheduler: str | None,
        checkpoint: Path | None,
        **arguments: Any,
    ) -> Any:
        launcher = StudyLauncher(seed, n_jobs or ALL_CORES, scheduler, checkpoint)
        return command(launcher=launcher, **arguments)

    return run_command


def add_study_methods(
    default: Sequence[str], omit: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Add --method and the methods' options except `omit`, and pass them on as `methods`."""

    def decorate_command(command: Command) -> Command:
        @click.option(
            "--method",
            "--methods",
            "method_lists",
            type=parse_method_list,
            multiple=True,
            default=[",".join(default)],
            metavar="A,B",
            help=f"One or more methods, or all. Default: {','.join(default)}.",
        )
        @add_method_options(omit=("seed", "n_jobs", *omit))
        @wraps(command)
        def run_command(
            *, method_lists: Sequence[list[str]], options: MethodOptions, **arguments: Any
        ) -> Any:
            names = [name for method_list in method_lists for name in method_list]
            options_by_method = options.assign_to_methods(names)
            methods = {name: (name, options_by_method[name]) for name in names}
            return command(methods=methods, **arguments)

        return run_command

    return decorate_command


class _ProgressReporter:
    """Shows the completed steps, and an estimate of the remaining time."""

    def __init__(self, show_progress: Callable[[str], None], unit: str) -> None:
        self.show_progress = show_progress
        self.unit = unit
        self.total = 0
        self.completed = 0
        self.start_count = 0
        self.start_time = 0.0

    def __call__(self, completed: int, total: int) -> None:
        is_new_stage = total != self.total or completed < self.completed
        if is_new_stage:  # its first step may have compiled, so the timing starts after it
            self.start_count = completed
            self.start_time = time.monotonic()
        self.total = total
        self.completed = completed
        text = f"{completed:,} of {total:,} {self.unit}"
        if self.start_count < completed < total:
            step_seconds = (time.monotonic() - self.start_time) / (completed - self.start_count)
            text += f", about {step_seconds * (total - completed):,.0f} s left"
        self.show_progress(text)
