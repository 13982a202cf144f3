"""Runs cutline from the working tree or from any git commit, in a subprocess."""

import atexit
import io
import os
import pickle
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click

from benchmarks import jobs
from benchmarks.settings import REPOSITORY_ROOT, Settings


class Version(NamedTuple):
    name: str
    source_directory: Path  # contains the package
    kernel_cache: Path | None = None  # None for the user's own

    def make_environment(self) -> dict[str, str]:
        search_path = os.pathsep.join((str(self.source_directory), str(REPOSITORY_ROOT)))
        environment = os.environ | {"PYTHONPATH": search_path}
        if self.kernel_cache:
            environment["NUMBA_CACHE_DIR"] = str(self.kernel_cache)
        return environment

    def run_python(self, *arguments: str) -> None:
        command = [sys.executable, *arguments]
        subprocess.run(command, env=self.make_environment(), check=True, capture_output=True)

    def run_with_empty_cache(self, *arguments: str) -> None:
        with TemporaryDirectory() as directory:
            self._replace(kernel_cache=Path(directory)).run_python(*arguments)


class VersionWorker:
    """A persistent subprocess that has imported one version of cutline."""

    def __init__(self, version: Version) -> None:
        self._name = version.name
        self._process = subprocess.Popen(
            [sys.executable, "-m", "benchmarks.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=version.make_environment(),
        )
        atexit.register(self._process.communicate)  # the end of its input stops the worker
        imported = self.run_job(jobs.get_package_directory)
        if imported.parent != version.source_directory:
            raise RuntimeError(f"The worker for {version.name} imported cutline from {imported}.")

    def run_job(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function of `benchmarks.jobs` in the subprocess, and return its value."""
        pickle.dump((function, arguments), self._process.stdin)
        self._process.stdin.flush()
        try:
            return pickle.load(self._process.stdout)
        except EOFError:
            message = f"{function.__name__} failed on {self._name}; its traceback is above."
            raise click.ClickException(message) from None


def get_current_version() -> Version:
    return Version("current", jobs.get_package_directory().parent)


def export_commit(settings: Settings) -> Version:
    """Extract the sources of --commit below the output directory, unless they are there."""
    revision = f"{settings.commit}^{{commit}}"
    commit_hash = _run_git("rev-parse", "--verify", "--end-of-options", revision).decode().strip()
    directory = settings.output_directory / "commits" / commit_hash
    if not (directory / "src").is_dir():
        archive = io.BytesIO(_run_git("archive", commit_hash, "src"))
        directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=directory) as staging, tarfile.open(fileobj=archive) as tar:
            tar.extractall(staging, filter="data")
            Path(staging, "src").rename(directory / "src")
    return Version(settings.commit, directory / "src", directory / "kernels")


def _run_git(*arguments: str) -> bytes:
    process = subprocess.run(["git", "-C", REPOSITORY_ROOT, *arguments], capture_output=True)
    if process.returncode:
        raise click.UsageError(f"git {' '.join(arguments)}: {process.stderr.decode().strip()}")
    return process.stdout
