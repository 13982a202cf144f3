"""Results as HTML for a notebook."""

from functools import singledispatch
from typing import Any

from cutline.core.formatting import format_number
from cutline.core.results import ReportContent
from cutline.core.serialization import SavedRule
from cutline.core.solution import Solution
from cutline.methods import METHODS, MNM
from cutline.report.documents.content import build_charts, build_content
from cutline.report.documents.document import Document
from cutline.report.documents.equation import format_exact_equation
from cutline.report.documents.sentences import TRIVIAL_SEPARATION, describe_optimality
from cutline.report.renderers.html import render_fragment


def render_result(result: Any) -> str:
    return render_fragment(_build_document(result))


@singledispatch
def _build_document(result: Any) -> Document:
    report = build_content(result)  # first, because it imports the module of the chart builder
    return Document(report, {}, list(build_charts(result)))


@_build_document.register
def _build_solution_document(solution: Solution) -> Document:
    summary = [f"Training errors: {format_number(solution.errors)}.", describe_optimality(solution)]
    if solution.automatic:
        summary.append(TRIVIAL_SEPARATION)
    # A solution holds no data to verify a rounded equation on, so all digits are kept.
    features = [f"x{index + 1}" for index in range(solution.coef.shape[-1])]
    equation = format_exact_equation(solution.rule, solution.classes, features)
    return Document(ReportContent(METHODS[MNM].title, summary), {}, equation=equation)


@_build_document.register
def _build_saved_rule_document(saved: SavedRule) -> Document:
    title = f"Saved rule for {saved.target}" if saved.target else "Saved rule"
    summary = [f"Method: {saved.method}."] if saved.method else []
    equation = format_exact_equation(saved.rule, saved.classes, saved.coding.features)
    return Document(ReportContent(title, summary), {}, equation=equation)
