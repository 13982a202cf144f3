"""The public names are documented, load lazily, and have their types for a type checker."""

import ast
import re
import subprocess
import sys
from importlib import import_module

import click
import pytest
from datasets import ROOT

import cutline
from cutline.cli.main import main


def read_stub_modules():
    """Return the module from which the type stub re-exports each name."""
    stub = ast.parse((ROOT / "src/cutline/__init__.pyi").read_text(encoding="utf-8"))
    return {alias.asname: node.module for node in stub.body for alias in node.names}


def test_type_stub_exports_exactly_the_public_names():
    assert sorted(read_stub_modules()) == cutline.__all__


@pytest.mark.parametrize("name", cutline.__all__)
def test_type_stub_refers_to_the_runtime_object(name):
    assert getattr(import_module(read_stub_modules()[name]), name) is getattr(cutline, name)


@pytest.mark.parametrize("name", cutline.__all__)
def test_public_name_is_in_the_reference(name):
    assert re.search(rf"`{name}\b", (ROOT / "docs/python.md").read_text(encoding="utf-8"))


def list_flags(command):
    """Return the long flag of each option of `command` and of its subcommands."""
    flags = [
        max(option.opts, key=len) for option in command.params if isinstance(option, click.Option)
    ]
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            flags += list_flags(command.get_command(context, name))
    return flags


def test_every_option_is_in_the_command_reference():
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert set(list_flags(main)) - set(re.findall(r"--[\w-]+", reference)) == set()


def test_package_import_loads_no_library_or_report_module():
    command = [sys.executable, "-c", "import sys, cutline; print(*sys.modules)"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" not in modules
    cutline_modules = {name for name in modules if name.startswith("cutline.")}
    assert cutline_modules == {"cutline.core", "cutline.core.display"}


def test_mypy_infers_public_types_and_rejects_unknown_names(tmp_path, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(ROOT / "src"))
    lines = [f"reveal_type(cutline.{name})" for name in cutline.__all__]
    (tmp_path / "program.py").write_text("\n".join(["import cutline", *lines, "cutline.absent"]))
    # Without the libraries' own types the check takes seconds, and these names do not need them.
    options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, "program.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    revealed_types = re.findall(r'Revealed type is "(.*)"', output)
    assert len(revealed_types) == len(cutline.__all__), output
    assert "Any" not in revealed_types
    assert 'has no attribute "absent"' in output
