"""The variable labels of an SPSS, Stata or SAS file in a report."""

from collections.abc import Mapping

from cutline.core.encoding import FeatureEncoding
from cutline.core.results import PREDICTOR_HEADING, ResultTable


def format_variable(name: str, variable_labels: Mapping[str, str]) -> str:
    label = variable_labels.get(name)
    return f"{name} ({label})" if label else name


def build_variable_labels_table(
    encoding: FeatureEncoding, variable_labels: Mapping[str, str]
) -> ResultTable | None:
    """Return the labels of the predictors in `encoding`, or None if none has one."""
    names = [predictor.column for predictor in encoding.predictors]
    rows = [(name, variable_labels[name]) for name in names if name in variable_labels]
    return ResultTable("Variable labels", (PREDICTOR_HEADING, "Label"), rows) if rows else None
