"""A rule as a sheet of formulas that a colleague can fill down."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.columns.normalization import Percentage
from cutline.core.columns.number_format import PERCENT
from cutline.core.encoding import FeatureEncoding
from cutline.core.rule import (
    LinearRule,
    MulticlassLinearRule,
    MulticlassQuadraticRule,
    PairwiseRule,
    QuadraticRule,
    Rule,
    find_predicted_classes,
)
from cutline.core.scorecard import ScorecardRule
from cutline.core.serialization import SavedRule
from cutline.report.documents.document import LiveRule
from cutline.report.documents.equation import list_function_names
from cutline.report.renderers.formula_layout import (
    CALIBRATION_ROW,
    CLASSES_ROW,
    CONSTANT_ROW,
    FIRST_PARAMETER_ROW,
    PREDICTED_COLUMN,
    PROBABILITY_COLUMN,
    SCORE_COLUMN,
    SheetLayout,
)
from cutline.report.renderers.scorecard_sheet import add_scorecard_sheet
from cutline.tables.writers.workbook import MAX_SHEET_COLUMNS, Workbook

MAX_EXAMPLE_CELLS = 20_000  # the sheet is a template; another one has every row's score
MIN_EXAMPLE_ROWS = 3
COLUMN_WIDTH = 15
INPUT_COLOR = "#FFF2B3"
INSTRUCTIONS = (
    "Type new values below the last row, in the columns with shaded headings, and fill the other "
    "columns down. A missing value or an unseen level leaves the score empty."
)
TOO_WIDE = "The rule needs more columns than a sheet has. Use fit --save and cutline predict."


def add_live_rule(workbook: Workbook, live_rule: LiveRule) -> None:
    saved = live_rule.saved
    if isinstance(saved.rule, ScorecardRule):
        add_scorecard_sheet(workbook, live_rule)
        return
    layout = SheetLayout(saved.rule, saved.coding, len(saved.classes))
    sheet = workbook.add_sheet(live_rule.title)
    if layout.column_count > MAX_SHEET_COLUMNS:
        workbook.write_row(sheet, 0, [TOO_WIDE])
        return
    sheet.set_column(0, layout.last_feature_column, COLUMN_WIDTH)
    for row, cells in _build_constant_rows(layout, saved):
        workbook.write_row(sheet, row, cells)
    _write_header(workbook, sheet, layout, saved)
    _write_examples(workbook, sheet, layout, live_rule)


def _build_constant_rows(layout: SheetLayout, saved: SavedRule) -> Iterator[tuple[int, list[Any]]]:
    """Yield the rows above the header, from the top down."""
    rule = saved.rule
    padding = [None] * (layout.first_feature_column - 1)
    yield 0, [INSTRUCTIONS]
    is_binary = len(saved.classes) == 2
    classes_title = "Class if f < 0, and if f > 0" if is_binary else "Classes"
    yield CLASSES_ROW, [classes_title, None, *saved.classes]
    constants_title = "Constant" if is_binary else "Constants of f and scores"
    yield CONSTANT_ROW, [constants_title, None, *_list_constants(rule)]
    if calibration := saved.calibration:
        title = "Log odds: slope, intercept"
        yield CALIBRATION_ROW, [title, None, calibration.slope, calibration.intercept]
    for row, (title, numbers) in enumerate(_list_parameters(saved), FIRST_PARAMETER_ROW):
        yield row, [title, *padding, *numbers]
    for side, title in enumerate(("No score from", "No score up to")):
        for index in range(layout.range_count):
            bounds = [
                ranges[index][side] if index < len(ranges) else None
                for ranges in layout.invalid_ranges
            ]
            row = layout.first_range_row + side * layout.range_count + index
            yield row, [f"{title} ({index + 1})", *padding, *bounds]
    for index in range(layout.spelling_count):
        cells: list[Any] = ["Level", *padding]
        for category in layout.categories.values():
            if index < len(category.spellings):
                spelling, level_number = category.spellings[index]
                cells[category.input_column] = spelling
                cells[category.level_column] = level_number
        yield layout.first_spelling_row + index, cells
    if any(units := _list_units(saved.coding)):
        yield layout.header_row - 1, ["Unit", *padding, *units]


def _write_header(workbook: Workbook, sheet: Any, layout: SheetLayout, saved: SavedRule) -> None:
    derived_titles = [title for title, _ in _list_parameters(saved) if title.startswith("Axis")]
    if isinstance(saved.rule, PairwiseRule):
        derived_titles += list_function_names(saved.rule, saved.classes)
    is_binary = len(saved.classes) == 2
    if not is_binary:
        derived_titles += [f"Score of {label}" for label in saved.classes]
    titles = [
        *("Row", "Class", "Score f" if is_binary else "Largest score", "Predicted"),
        "Probability" if saved.calibration else None,
        *layout.categories,
        *(f"Level of {name}" for name in layout.categories),
        *saved.coding.features,
        *derived_titles,
    ]
    row = layout.header_row
    workbook.write_row(sheet, row, titles, workbook.bold)
    shading = {"type": "no_errors", "format": workbook.book.add_format({"bg_color": INPUT_COLOR})}
    features = enumerate(layout.indicators, layout.first_feature_column)
    input_columns = [category.input_column for category in layout.categories.values()]
    input_columns += [column for column, indicator in features if indicator is None]
    for column in input_columns:
        sheet.conditional_format(row, column, row, column, dict(shading))


def _write_examples(
    workbook: Workbook, sheet: Any, layout: SheetLayout, live_rule: LiveRule
) -> None:
    """Write the first observations, with each formula's value stored next to it."""
    rule = live_rule.saved.rule
    classes = live_rule.saved.classes
    units = _list_units(live_rule.saved.coding)
    X = live_rule.sample.X[: max(MAX_EXAMPLE_CELLS // layout.column_count, MIN_EXAMPLE_ROWS)]
    scores = rule.scores(X)
    predicted = [classes[index] for index in find_predicted_classes(scores).tolist()]
    calibration = live_rule.saved.calibration
    probabilities = calibration.compute_probabilities(scores).tolist() if calibration else None
    derived_values = _compute_intermediate_values(rule, X)
    if scores.ndim > 1:
        derived_values = np.hstack([derived_values, scores])
        scores = scores.max(axis=1)
    for index, score in enumerate(scores.tolist()):
        row = layout.header_row + 1 + index
        cells, formulas = _build_feature_cells(layout, row, X[index].tolist(), units)
        cells[0] = live_rule.rows[index]
        cells[1] = classes[live_rule.sample.class_indices[index]]
        formulas[SCORE_COLUMN] = (layout.build_score_formula(row), score)
        formulas[PREDICTED_COLUMN] = (layout.build_prediction_formula(row), predicted[index])
        if probabilities:
            formula = layout.build_probability_formula(row)
            formulas[PROBABILITY_COLUMN] = (formula, probabilities[index])
        derived_cells = zip(
            layout.build_derived_formulas(row), derived_values[index].tolist(), strict=True
        )
        formulas.update(enumerate(derived_cells, layout.last_feature_column + 1))
        workbook.write_row(sheet, row, cells)
        for column, (formula, value) in formulas.items():
            sheet.write_formula(row, column, formula, None, value)


def _build_feature_cells(
    layout: SheetLayout, row: int, values: list[float], units: list[str]
) -> tuple[list[Any], dict[int, tuple[str, Any]]]:
    """Return one observation's input cells, and its encoding formulas and values by column."""
    cells: list[Any] = [None] * (layout.last_feature_column + 1)
    formulas: dict[int, tuple[str, Any]] = {}
    level_numbers = dict.fromkeys(layout.categories, 1)
    features = zip(layout.indicators, values, units, strict=True)
    for column, (indicator, value, unit) in enumerate(features, layout.first_feature_column):
        if indicator is None:
            cells[column] = Percentage(value) if unit == PERCENT else value
            continue
        category, level_number = indicator
        formulas[column] = (layout.build_indicator_formula(row, category, level_number), value)
        if value:
            level_numbers[category.predictor.column] = level_number
    for name, category in layout.categories.items():
        cells[category.input_column] = category.predictor.levels[level_numbers[name] - 1]
        formula = layout.build_level_formula(row, category)
        formulas[category.level_column] = (formula, level_numbers[name])
    return cells, formulas


def _list_units(encoding: FeatureEncoding) -> list[str]:
    return [
        predictor.number_format.unit if predictor.number_format else ""
        for predictor in encoding.predictors
        for _ in predictor.features
    ]


def _list_constants(rule: Rule) -> list[float]:
    """Return the constant of f, or that of each pair's f and each class's score."""
    if isinstance(rule, QuadraticRule):
        return [rule.constant]
    if isinstance(rule, MulticlassQuadraticRule):
        return rule.constants.tolist()
    if isinstance(rule, PairwiseRule):
        return [*rule.intercept.tolist(), *rule.tie_breakers.tolist()]
    assert not isinstance(rule, ScorecardRule)  # it has its own sheet
    return np.ravel(rule.intercept).tolist()


def _list_parameters(saved: SavedRule) -> list[tuple[str, list[float]]]:
    """Return titled rows that hold a number for each feature."""
    rule = saved.rule
    if isinstance(rule, LinearRule):
        return [("Coefficient", rule.coef.tolist())]
    if isinstance(rule, MulticlassLinearRule | PairwiseRule):
        return list(zip(list_function_names(rule, saved.classes), rule.coef.tolist(), strict=True))
    assert not isinstance(rule, ScorecardRule)
    names = [f"class {label}" for label in saved.classes]
    if len(names) == 2:
        names = ["the first class", "the second class"]
    rows = []
    for name, mean, whitener in zip(names, rule.means, rule.whiteners, strict=True):
        rows.append((f"Mean of {name}", mean.tolist()))
        axes = enumerate(whitener.T.tolist(), 1)
        rows += [(f"Axis {axis} of {name}", numbers) for axis, numbers in axes]
    return rows


def _compute_intermediate_values(rule: Rule, X: Floats) -> Floats:
    """Return a quadratic rule's whitened coordinates for each class, or a vote's pair scores."""
    if isinstance(rule, QuadraticRule | MulticlassQuadraticRule):
        return np.hstack(list((X - rule.means[:, None]) @ rule.whiteners))
    if isinstance(rule, PairwiseRule):
        return X @ rule.coef.T + rule.intercept
    return X[:, :0]
