"""Imports follow the order of the layers, and every imported library is declared."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions

import pytest
from datasets import ROOT

PACKAGE_DIRECTORY = ROOT / "src/cutline"
METHOD_LAYERS = {
    "core",
    "kernels",
    "exact",
    "oldf",
    "classical",
    "smooth",
    "methods",
    "metrics",
}
# Each layer may also import itself and `runtime`. A layer comes after those that it imports.
ALLOWED_IMPORTS = {
    "core": set(),
    "runtime": {"core.errors"},
    "kernels": {"core.arrays", "core.errors"},
    "pairwise": {"core", "kernels"},
    "methods": {"core", "pairwise"},
    "metrics": {"core", "methods", "kernels"},
    "exact": {"core", "methods", "kernels"},
    "tables": {"core", "methods"},
    "oldf": {"core", "methods", "exact", "kernels"},
    "classical": {"core", "methods", "metrics", "kernels"},
    "smooth": {"core", "kernels", "exact.presolve.duplicates"},
    "feature_selection": {"core", "methods", "exact", "kernels"},
    "certificates": {"core", "methods", "pairwise", "exact", "kernels"},
    "studies": METHOD_LAYERS | {"feature_selection"},
    "scorecard": {"core", "kernels", "exact", "studies.samples", "studies.validation.splits"},
    "estimators": METHOD_LAYERS
    | {"feature_selection", "certificates.scorecard", "scorecard.options"},
    "analysis": {
        "core",
        "tables",
        "methods",
        "metrics",
        "classical.inference",
        "studies.validation",
        "studies.samples",
        "studies.selection",
        "studies.fit_status",
    },
    "report": {
        "core",
        "tables",
        "methods",
        "metrics",
        "classical.inference",
        "studies",
        "analysis",
    },
    "cli": METHOD_LAYERS | {"certificates", "tables", "studies", "analysis", "report"},
    "__main__": {"cli"},
    "__init__": {
        "core",
        "exact",
        "classical",
        "certificates",
        "tables",
        "metrics",
        "estimators",
        "studies",
        "report",
    },
}
# The registry refers to the fitting functions by name, and imports each on first use.
REGISTRY_TARGETS = (
    "cutline.exact.",
    "cutline.oldf.",
    "cutline.classical.",
    "cutline.smooth.",
    "cutline.scorecard.",
    "cutline.feature_selection.max_features.",
    "cutline.studies.adapted_fit.",
)
MODULE_REFERENCE = re.compile(r"cutline\.[\w.]*\w(?=[.:]?$|:\w)")
DYNAMIC_IMPORT_FUNCTIONS = {"import_module", "resolve_name", "__import__"}
# These files import a computed name, which comes from a table of string literals.
FILES_WITH_COMPUTED_IMPORTS = {
    "__init__.py",
    "methods.py",
    "report/documents/content.py",
    "studies/learners.py",
}


def find_imported_names(source):
    """Yield the dotted names that `source` imports, or refers to in a string."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                assert node.level == 0, f"relative import of {node.module}"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            case ast.Constant(value=str(text)) if reference := MODULE_REFERENCE.match(text):
                yield reference[0]


def find_computed_imports(source):
    """Yield the dynamic imports whose target `find_imported_names` cannot determine."""
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.Call):
            continue
        if ast.unparse(node.func).rpartition(".")[2] not in DYNAMIC_IMPORT_FUNCTIONS:
            continue
        target = node.args[0]
        prefix = target.values[0] if isinstance(target, ast.JoinedStr) else target
        if not isinstance(prefix, ast.Constant) or prefix.value in ("cutline.", "."):
            yield ast.unparse(node)


@cache
def read_sources():
    return {
        path.relative_to(PACKAGE_DIRECTORY).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    }


@cache
def collect_imports():
    """Return (file, dotted name) for every import in the package."""
    return [
        (path, name)
        for path, source in read_sources().items()
        for name in find_imported_names(source)
    ]


def is_allowed_import(path, name):
    layer = path.split("/")[0].removesuffix(".py")
    prefixes = tuple(f"cutline.{part}." for part in ALLOWED_IMPORTS[layer] | {layer, "runtime"})
    if layer == "methods":
        prefixes += REGISTRY_TARGETS
    return not name.startswith("cutline") or f"{name}.".startswith(prefixes)


def test_layers_import_only_earlier_layers():
    earlier_layers = set()
    for layer, imported in ALLOWED_IMPORTS.items():
        assert {name.partition(".")[0] for name in imported} <= earlier_layers, layer
        earlier_layers.add(layer)


def test_imports_follow_layer_order():
    violations = [
        (path, name) for path, name in collect_imports() if not is_allowed_import(path, name)
    ]
    assert violations == []


def test_dynamic_imports_have_checkable_targets():
    computed_imports = [
        (path, call)
        for path, source in read_sources().items()
        for call in find_computed_imports(source)
        if path not in FILES_WITH_COMPUTED_IMPORTS
    ]
    assert computed_imports == []


@pytest.mark.parametrize(
    "source",
    [
        "import cutline.report.display",
        "def render():\n    from cutline import report",
        "import_module('cutline.report.display')",
        "import_module(f'cutline.report.{name}')",
        "RENDERER = 'cutline.report.display:format_text'",
    ],
)
def test_layer_check_detects_import_of_report_from_core(source):
    names = list(find_imported_names(source))
    assert not all(is_allowed_import("core/display.py", name) for name in names)


@pytest.mark.parametrize("source", ["import_module(name)", "import_module(f'cutline.{name}')"])
def test_layer_check_detects_computed_import(source):
    assert list(find_computed_imports(source)) == [source]


def test_certificate_checker_shares_only_input_types_with_search():
    checker_paths = ("certificates/checker/", "certificates/scorecard/")
    names = {
        name
        for path, name in collect_imports()
        if path.startswith(checker_paths) and not path.endswith("writer.py")
    }
    modules = {".".join(name.split(".")[1:3]) for name in names if name.startswith("cutline")}
    input_modules = {"core.arrays", "core.errors", "runtime.files", "core.rule", "core.sample"}
    input_modules |= {"core.scorecard", "core.scorecard_json", "core.encoding_json"}
    input_modules.add("core.formulation")  # the statement of the objective and constraints
    assert modules <= {"certificates.checker", "certificates.scorecard", *input_modules}
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == {"cutline", "numpy"}


def test_highspy_is_imported_by_one_module():
    paths = {path for path, name in collect_imports() if name.startswith("highspy")}
    assert paths == {"oldf/highs.py"}


def test_imported_libraries_are_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = list(project["dependencies"])
    for extra, extra_requirements in project["optional-dependencies"].items():
        if extra not in ("test", "bench"):
            requirements += extra_requirements
    declared = set(re.findall(r"[a-z][\w-]+", " ".join(requirements)))
    declared.add("llvmlite")  # part of Numba
    distributions = packages_distributions()
    libraries = {name.split(".")[0] for _, name in collect_imports()} - sys.stdlib_module_names
    imported = {distributions.get(name, [name])[0].lower().replace("_", "-") for name in libraries}
    assert imported - declared == {"cutline"}
