"""A scorecard as a sheet of formulas that a colleague can fill down.

The columns are: row number, class, total and prediction; an input for each predictor; and the
points of each item. An item's constants are above the header, in the column of its points. A
formula holds only references, never a user's text.
"""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from cutline.core.arrays import Floats
from cutline.core.columns.normalization import Percentage
from cutline.core.columns.number_format import PERCENT
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.scorecard import ScorecardRule
from cutline.core.scorecard_text import ColumnCondition, resolve_conditions
from cutline.report.documents.document import LiveRule
from cutline.report.renderers.formula_layout import (
    format_absolute,
    format_level_match,
    list_invalid_ranges,
    list_spellings,
)
from cutline.tables.writers.workbook import Workbook

TOTAL_COLUMN = 2
PREDICTED_COLUMN = 3
FIRST_INPUT_COLUMN = 4
CLASSES_ROW = 2
THRESHOLD_ROW = 3
POINTS_ROW = 4
VALUE_ROW = 5
FIRST_LIST_ROW = 6
MAX_EXAMPLE_ROWS = 1_000
COLUMN_WIDTH = 20
INSTRUCTIONS = (
    "Type new values below the last row, in the predictors' columns, and fill the other columns "
    "down. An unseen level, or a missing value that the card does not expect, leaves the total "
    "empty."
)


class _ItemColumn:
    """The constants and the formula of one item.

    It has two lists. For a categorical predictor they are the spellings that meet the condition and
    those that do not; for a numeric one, the lower and upper limits of the missing-value ranges.
    """

    def __init__(
        self, condition: ColumnCondition, encoding: FeatureEncoding, column: int, input_column: int
    ) -> None:
        self.condition = condition
        self._column = column
        self._input_column = input_column
        predictor = condition.predictor
        self.lists: list[list[Any]]
        if predictor.levels:
            spellings = list_spellings(predictor)
            self.lists = [
                [text for text, number in spellings if predictor.levels[number - 1] in levels]
                for levels in (condition.met_levels, condition.unmet_levels)
            ]
        else:
            ranges = list_invalid_ranges(predictor, encoding)
            self.lists = [[lower for lower, _ in ranges], [upper for _, upper in ranges]]

    def build_formula(self, row: int, list_length: int) -> str:
        cell = xl_rowcol_to_cell(row, self._input_column)
        points = format_absolute(POINTS_ROW, self._column)
        predictor = self.condition.predictor
        is_comparison = self.condition.condition.value is not None
        if_missing = '""'
        if predictor.allows_missing:
            if_missing = "0" if is_comparison else points
        first, second = (self._format_list(index, list_length) for index in (0, 1))
        if predictor.levels:
            result = '""'
            for spellings, earned in ((second, "0"), (first, points)):
                if spellings:
                    matches = format_level_match(cell, spellings, predictor)
                    result = f"IF(SUMPRODUCT({matches}*1)>0,{earned},{result})"
        else:
            result = "0"
            if is_comparison:
                operator = self.condition.condition.operator.replace("==", "=")
                result = (
                    f"IF({cell}{operator}{format_absolute(VALUE_ROW, self._column)},{points},0)"
                )
            if first:
                is_code = f"SUMPRODUCT(({cell}>={first})*({cell}<={second}))>0"
                result = f"IF({is_code},{if_missing},{result})"
            result = f'IF(ISNUMBER({cell}),{result},"")'
        return f'=IF({cell}="",{if_missing},{result})'

    def _format_list(self, index: int, list_length: int) -> str:
        """Return the reference to a list, or "" if it is empty."""
        if not self.lists[index]:
            return ""
        first_row = FIRST_LIST_ROW + index * list_length
        last_row = first_row + len(self.lists[index]) - 1
        return xl_range_abs(first_row, self._column, last_row, self._column)


class _ScorecardSheet:
    def __init__(self, workbook: Workbook, live_rule: LiveRule) -> None:
        saved = live_rule.saved.select_required_predictors()
        assert isinstance(saved.rule, ScorecardRule)
        self._workbook = workbook
        self._sheet = workbook.add_sheet(live_rule.title)
        self._rule = saved.rule
        self._classes = saved.classes
        self._encoding = saved.coding
        self._sample = live_rule.sample
        self._row_numbers = live_rule.rows
        names = [predictor.column for predictor in saved.coding.predictors]
        self._first_item_column = FIRST_INPUT_COLUMN + len(names)
        conditions = resolve_conditions(saved.rule.items, saved.coding)
        self._items = [
            _ItemColumn(
                condition,
                saved.coding,
                column,
                FIRST_INPUT_COLUMN + names.index(condition.predictor.column),
            )
            for column, condition in enumerate(conditions, self._first_item_column)
        ]
        lengths = [len(values) for item in self._items for values in item.lists]
        self._list_length = max(lengths, default=0)
        self._header_row = FIRST_LIST_ROW + 2 * self._list_length + 1

    def write_constants(self) -> None:
        self._sheet.set_column(0, self._first_item_column + len(self._items), COLUMN_WIDTH)
        self._write_cells(0, [INSTRUCTIONS])
        self._write_cells(
            CLASSES_ROW, ["Class below, and from, the threshold", None, *self._classes]
        )
        self._write_cells(THRESHOLD_ROW, ["Threshold", None, self._rule.threshold])
        self._write_item_cells(POINTS_ROW, "Points", [item.points for item in self._rule.items])
        values = [
            None if item.condition.predictor.levels else item.condition.condition.value
            for item in self._items
        ]
        self._write_item_cells(VALUE_ROW, "Compared with", values)
        titles = ("Level with points, or missing from", "Level without points, or missing up to")
        for index, title in enumerate(titles):
            rows = zip_longest(*(item.lists[index] for item in self._items))
            for row, cells in enumerate(rows, FIRST_LIST_ROW + index * self._list_length):
                self._write_item_cells(row, title, cells)
        headings = [
            *("Row", "Class", "Total", "Predicted"),
            *(predictor.column for predictor in self._encoding.predictors),
            *(item.condition.format_text() for item in self._items),
        ]
        self._workbook.write_row(self._sheet, self._header_row, headings, self._workbook.bold)

    def write_examples(self) -> None:
        """Write the first observations, with each formula's value stored next to it."""
        features = [self._sample.features.index(name) for name in self._encoding.features]
        X = self._sample.X[:MAX_EXAMPLE_ROWS, features]
        earned = [(item.points * item.evaluate_rows(X)).tolist() for item in self._rule.items]
        for index, total in enumerate(self._rule.compute_totals(X).tolist()):
            row = self._header_row + 1 + index
            label = self._classes[self._sample.class_indices[index]]
            inputs = _decode_features(X[index], self._encoding)
            self._write_cells(row, [self._row_numbers[index], label, None, None, *inputs])
            self._sheet.write_formula(row, TOTAL_COLUMN, self._build_total(row), None, total)
            predicted = self._classes[total >= self._rule.threshold]
            self._sheet.write_formula(
                row, PREDICTED_COLUMN, _build_prediction(row), None, predicted
            )
            for position, item in enumerate(self._items):
                formula = item.build_formula(row, self._list_length)
                column = self._first_item_column + position
                self._sheet.write_formula(row, column, formula, None, earned[position][index])

    def _build_total(self, row: int) -> str:
        if not self._items:
            return "=0"
        first = xl_rowcol_to_cell(row, self._first_item_column)
        last = xl_rowcol_to_cell(row, self._first_item_column + len(self._items) - 1)
        return f'=IF(COUNT({first}:{last})<{len(self._items)},"",SUM({first}:{last}))'

    def _write_cells(self, row: int, cells: Sequence[Any]) -> None:
        self._workbook.write_row(self._sheet, row, cells)

    def _write_item_cells(self, row: int, title: str, cells: Sequence[Any]) -> None:
        self._write_cells(row, [title, *[None] * (self._first_item_column - 1), *cells])


def add_scorecard_sheet(workbook: Workbook, live_rule: LiveRule) -> None:
    sheet = _ScorecardSheet(workbook, live_rule)
    sheet.write_constants()
    sheet.write_examples()


def _build_prediction(row: int) -> str:
    total = xl_rowcol_to_cell(row, TOTAL_COLUMN)
    threshold = format_absolute(THRESHOLD_ROW, TOTAL_COLUMN)
    negative = format_absolute(CLASSES_ROW, TOTAL_COLUMN)
    positive = format_absolute(CLASSES_ROW, TOTAL_COLUMN + 1)
    return f'=IF({total}="","",IF({total}>={threshold},{positive},{negative}))'


def _decode_features(values: Floats, encoding: FeatureEncoding) -> list[Any]:
    """Return the cell of each predictor, given one observation's features."""
    cells = []
    start = 0
    for predictor in encoding.predictors:
        stop = start + len(predictor.features)
        cells.append(_decode_predictor(values[start:stop].tolist(), predictor))
        start = stop
    return cells


def _decode_predictor(values: list[float], predictor: Predictor) -> Any:
    if math.isnan(values[0]):
        return None
    if predictor.levels:
        level = predictor.indicated_levels[values.index(1)] if 1 in values else 0
        return predictor.levels[level]
    is_percentage = predictor.number_format and predictor.number_format.unit == PERCENT
    return Percentage(values[0]) if is_percentage else values[0]
