"""The report content of stepwise selection."""

from cutline.classical.inference.result import to_json_value
from cutline.core.formatting import format_count
from cutline.core.results import ReportContent, ResultTable
from cutline.report.documents.content import build_content
from cutline.report.documents.truncation import format_predictor_list
from cutline.studies.selection.partial_f_result import Stepwise


@build_content.register
def build_stepwise_content(result: Stepwise) -> ReportContent:
    candidates = format_count(result.candidate_count, "predictor")
    names = f": {format_predictor_list(result.predictors)}" if result.predictors else ""
    summary = f"Stepwise selection chose {len(result.predictors):,} of {candidates}{names}."
    return ReportContent("Stepwise selection", [summary], [_build_steps_table(result)])


def _build_steps_table(result: Stepwise) -> ResultTable:
    rows = [
        [number, *step[:-2], int(step.df2) if step.df2.is_integer() else step.df2, step.p]
        for number, step in enumerate(result.steps, 1)
    ]
    note = (
        f"A predictor enters if p < {result.p_enter:g}, and is removed if p > {result.p_remove:g}. "
        "Lambda is that of the model after the step; F is the partial test of the predictor. "
        "Selection makes these p values, and all later tests on the chosen predictors, too small."
    )
    headings = ("Step", "Action", "Predictor", "Wilks' lambda", "F", "df1", "df2", "p")
    return ResultTable("Steps", headings, to_json_value(rows), note)
