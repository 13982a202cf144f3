"""A scorecard as a query in standard SQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from cutline.core.columns.normalization import format_cell
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.errors import InputError
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_text import ColumnCondition, resolve_conditions
from cutline.core.serialization import SavedRule, convert_to_saved_rule
from cutline.report.renderers.formula_layout import list_invalid_ranges

TOTAL_COLUMN = "scorecard_total"
PREDICTION_COLUMN = "scorecard_prediction"
_TABLE_ALIAS = "observations"


def format_sql(model: Any, table: str, *, features: Sequence[str] | None = None) -> str:
    """Return a query that adds a scorecard's total and prediction to each row of a table.

    Parameters
    ----------
    model : fitted ScorecardDiscriminant or SavedRule
        The scorecard.
    table : str
        The name of the database table. Its columns have the names of the predictors.
    features : sequence of str, optional
        The column names of a model that was fitted on an array. Default: x1, x2, ...

    Returns
    -------
    str
        A SELECT statement with the further columns `scorecard_total` and `scorecard_prediction`.
        Both are NULL for a row that `cutline predict` would not score.

    Raises
    ------
    InputError
        If `model` is not a fitted scorecard.

    Examples
    --------
    >>> import cutline
    >>> model = cutline.ScorecardDiscriminant().fit([[40], [55], [65], [80]], [0, 0, 1, 1])
    >>> '"age" > 60' in cutline.format_sql(model, "patients", features=["age"])
    True
    """
    saved = model if isinstance(model, SavedRule) else convert_to_saved_rule(model, features)
    rule = saved.rule
    if not isinstance(rule, ScorecardRule):
        raise InputError(f"Only a scorecard can be written as SQL, not a {type(rule).__name__}.")
    conditions = resolve_conditions(rule.items, saved.coding)
    terms = [
        _format_term(condition, item.points, saved.coding)
        for item, condition in zip(rule.items, conditions, strict=True)
    ]
    total = "\n    + ".join(terms) or "0"
    negative, positive = (_quote_text(format_cell(label)) for label in saved.classes)
    return (
        "SELECT scored.*,\n"
        f"  CASE WHEN {TOTAL_COLUMN} >= {rule.threshold} THEN {positive}\n"
        f"    WHEN {TOTAL_COLUMN} < {rule.threshold} THEN {negative} END AS {PREDICTION_COLUMN}\n"
        "FROM (\n"
        f"  SELECT {_TABLE_ALIAS}.*,\n"
        f"    {total}\n"
        f"    AS {TOTAL_COLUMN}\n"
        f"  FROM {_quote_name(table)} {_TABLE_ALIAS}\n"
        ") scored;\n"
    )


def _format_term(condition: ColumnCondition, points: int, encoding: FeatureEncoding) -> str:
    """Return the points of one item, or NULL for an unexpected missing value or an unseen level."""
    predictor = condition.predictor
    # Unless it is qualified, SQLite reads an unknown name in double quotes as a string.
    column = f"{_TABLE_ALIAS}.{_quote_name(predictor.column)}"
    value = condition.condition.value
    missing_points = points if value is None else 0
    is_missing = _format_missing_test(column, predictor, encoding)
    cases = [f"WHEN {is_missing} THEN {missing_points if predictor.allows_missing else 'NULL'}"]
    if predictor.levels:
        for levels, earned in ((condition.met_levels, points), (condition.unmet_levels, 0)):
            codes = [code for code, level in predictor.codes.items() if level in levels]
            if levels:
                cases.append(f"WHEN {column} IN {_format_texts([*levels, *codes])} THEN {earned}")
    else:
        if value is not None:
            operator = condition.condition.operator.replace("==", "=")
            cases.append(f"WHEN {column} {operator} {format_cell(value)} THEN {points}")
        cases.append("ELSE 0")
    return f"CASE {'\n        '.join(cases)} END"


def _format_missing_test(column: str, predictor: Predictor, encoding: FeatureEncoding) -> str:
    tests = [f"{column} IS NULL"]
    if not predictor.levels:
        ranges = list_invalid_ranges(predictor, encoding)
        tests += [f"{column} BETWEEN {lower!r} AND {upper!r}" for lower, upper in ranges]
    elif codes := [*encoding.missing, *predictor.missing_codes]:
        tests.append(f"{column} IN {_format_texts(codes)}")
    return " OR ".join(tests)


def _format_texts(texts: Iterable[str]) -> str:
    return f"({', '.join(map(_quote_text, texts))})"


def _quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
