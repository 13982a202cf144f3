"""Dispatch from a result's type to the builders of its report content and its charts."""

from collections.abc import Sequence
from functools import singledispatch
from importlib import import_module
from typing import Any

from cutline.core.results import ReportContent
from cutline.report.documents.document import Chart

# The package that defines a result class, and the module that registers its builders. Each is
# imported on demand, because it loads that package. The first matching entry applies.
BUILDER_MODULES = {
    "cutline.classical.inference": "cutline.report.documents.statistics",
    "cutline.metrics": "cutline.report.documents.evaluation",
    "cutline.studies.papers": "cutline.report.documents.paper",
    "cutline.studies": "cutline.report.documents.study",
}


@singledispatch
def build_content(result: Any) -> ReportContent:
    """Return the report content of `result`. Add a type with `@build_content.register`."""
    _import_builders(result)
    builder = build_content.dispatch(type(result))
    if builder is build_content.dispatch(object):
        raise TypeError(f"No content builder is registered for {type(result).__name__}.")
    return builder(result)


@singledispatch
def build_charts(result: Any) -> Sequence[Chart]:
    """Return the charts of `result`. Register a type in the module of its content builder."""
    return ()


@build_content.register
def _get_content(content: ReportContent) -> ReportContent:
    return content


def _import_builders(result: Any) -> None:
    """Import the module that registers the builders for the type of `result`."""
    for package, module in BUILDER_MODULES.items():
        if type(result).__module__.startswith(package):
            import_module(module)
            return
