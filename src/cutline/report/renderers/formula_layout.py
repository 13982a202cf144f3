"""The cells of a formula sheet, and the formulas that refer to them.

From left to right: row number, class, score, prediction and probability; an input for each
categorical predictor; its level number; the features; a quadratic rule's whitened coordinates or a
vote's pair scores; and with more than two classes, each one's score. Constants are above the
header, each in the column that uses it. A formula holds only references, never a
user's text, and its length does not grow with the number of features.
"""

import math
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from cutline.core.columns.column import ColumnFormat, Ranges
from cutline.core.columns.levels import NO_LEVEL, LevelMatcher
from cutline.core.columns.normalization import is_case_sensitive
from cutline.core.columns.number_format import PERCENT
from cutline.core.encoding import FeatureEncoding, Predictor
from cutline.core.rule import (
    MulticlassQuadraticRule,
    PairwiseRule,
    QuadraticRule,
    Rule,
)

SCORE_COLUMN = 2
PREDICTED_COLUMN = 3
PROBABILITY_COLUMN = 4
FIRST_INPUT_COLUMN = 5
CLASSES_ROW = 2
CONSTANT_ROW = 3
CALIBRATION_ROW = 4
FIRST_PARAMETER_ROW = 5
MAX_EXPONENT = 700  # EXP overflows above 709
MAX_CELL_NUMBER = 1e307  # stands for infinity
LIMIT_RTOL = 1e-12  # keeps the largest valid fraction outside the invalid range


class Category(NamedTuple):
    """A categorical predictor, with each spelling that the encoder accepts for a level."""

    predictor: Predictor
    input_column: int
    level_column: int
    spellings: list[tuple[str | float, int]]  # with the level's number, from 1


class SheetLayout:
    def __init__(self, rule: Rule, encoding: FeatureEncoding, class_count: int = 2) -> None:
        categorical = [predictor for predictor in encoding.predictors if predictor.levels]
        first_level_column = FIRST_INPUT_COLUMN + len(categorical)
        self.categories = {
            predictor.column: Category(
                predictor,
                FIRST_INPUT_COLUMN + index,
                first_level_column + index,
                list_spellings(predictor),
            )
            for index, predictor in enumerate(categorical)
        }
        # For each feature: the category and the level number that it indicates, or None.
        self.indicators: list[tuple[Category, int] | None] = []
        self.invalid_ranges: list[Ranges] = []  # for each feature: values that get no score
        for predictor in encoding.predictors:
            if category := self.categories.get(predictor.column):
                self.indicators += [(category, k) for k in range(2, len(predictor.levels) + 1)]
                self.invalid_ranges += [()] * len(predictor.features)
            else:
                self.indicators.append(None)
                self.invalid_ranges.append(list_invalid_ranges(predictor, encoding))
        self.first_feature_column = first_level_column + len(categorical)
        self.last_feature_column = self.first_feature_column + len(self.indicators) - 1
        self.class_count = class_count
        self.pairs = rule.pairs if isinstance(rule, PairwiseRule) else []
        class_score_count = class_count if class_count > 2 else 0
        self.axis_count = None
        parameter_count = len(self.pairs) or class_score_count or 1
        if isinstance(rule, QuadraticRule | MulticlassQuadraticRule):
            self.axis_count = rule.whiteners.shape[2]
            parameter_count = class_count * (self.axis_count + 1)
        intermediate_count = len(self.pairs) + class_count * (self.axis_count or 0)
        self.first_class_column = self.last_feature_column + 1 + intermediate_count
        self.column_count = self.first_class_column + class_score_count

        self.range_count = max(map(len, self.invalid_ranges))
        self.spelling_count = max((len(c.spellings) for c in self.categories.values()), default=0)
        self.first_range_row = FIRST_PARAMETER_ROW + parameter_count
        self.first_spelling_row = self.first_range_row + 2 * self.range_count
        self.header_row = self.first_spelling_row + self.spelling_count + 1

    def build_level_formula(self, row: int, category: Category) -> str:
        """Return the number of the input's level, or 0 if it has none."""
        cell = _format_relative(row, category.input_column)
        rows = self.first_spelling_row, self.first_spelling_row + len(category.spellings) - 1
        spellings = _format_block(rows, (category.input_column, category.input_column))
        numbers = _format_block(rows, (category.level_column, category.level_column))
        matches = format_level_match(cell, spellings, category.predictor)
        return f"=SUMPRODUCT(MAX({matches}*{numbers}))"

    def build_indicator_formula(self, row: int, category: Category, level_number: int) -> str:
        level = _format_relative(row, category.level_column)
        return f'=IF({level}=0,"",IF({level}={level_number},1,0))'

    def build_score_formula(self, row: int) -> str:
        """Return f; with more than two classes, the largest of their scores."""
        if self.class_count > 2:
            return self._guard_formula(row, f"MAX({self._format_class_scores(row)})")
        if self.axis_count is None:
            terms = self._format_linear_terms(row, 0)
        else:
            first, second = (self._format_squared_distance(row, group) for group in (0, 1))
            terms = f"({first}-{second})/2"
        return self._add_constant(row, terms, 0)

    def build_derived_formulas(self, row: int) -> list[str]:
        """Return the formulas of all columns after the features."""
        formulas = self._build_coordinate_formulas(row)
        function_terms = [self._format_linear_terms(row, index) for index in range(len(self.pairs))]
        if self.class_count > 2:
            function_terms += [
                self._format_class_terms(row, index) for index in range(self.class_count)
            ]
        formulas += [
            self._add_constant(row, terms, index) for index, terms in enumerate(function_terms)
        ]
        return formulas

    def _build_coordinate_formulas(self, row: int) -> list[str]:
        """Return a quadratic rule's coordinates along each axis of each class."""
        if self.axis_count is None:
            return []
        formulas = []
        for mean_index in range(0, self.class_count * (self.axis_count + 1), self.axis_count + 1):
            centered = f"{self._format_features(row)}-{self._format_parameters(mean_index)}"
            for axis in range(1, self.axis_count + 1):
                product = f"SUMPRODUCT({centered},{self._format_parameters(mean_index + axis)})"
                formulas.append(self._guard_formula(row, product))
        return formulas

    def build_prediction_formula(self, row: int) -> str:
        score = _format_relative(row, SCORE_COLUMN)
        if self.class_count > 2:
            last_column = SCORE_COLUMN + self.class_count - 1
            classes = _format_block((CLASSES_ROW, CLASSES_ROW), (SCORE_COLUMN, last_column))
            position = f"MATCH({score},{self._format_class_scores(row)},0)"
            return f'=IF({score}="","",INDEX({classes},1,{position}))'
        negative = format_absolute(CLASSES_ROW, SCORE_COLUMN)
        positive = format_absolute(CLASSES_ROW, SCORE_COLUMN + 1)
        return f'=IF({score}="","",IF({score}>0,{positive},{negative}))'

    def build_probability_formula(self, row: int) -> str:
        score = _format_relative(row, SCORE_COLUMN)
        slope = format_absolute(CALIBRATION_ROW, SCORE_COLUMN)
        intercept = format_absolute(CALIBRATION_ROW, SCORE_COLUMN + 1)
        exponent = f"MIN(-({slope}*{score}+{intercept}),{MAX_EXPONENT})"
        return f'=IF({score}="","",1/(1+EXP({exponent})))'

    def _add_constant(self, row: int, terms: str, constant_index: int) -> str:
        constant = format_absolute(CONSTANT_ROW, SCORE_COLUMN + constant_index)
        return self._guard_formula(row, f"{terms}+{constant}")

    def _format_linear_terms(self, row: int, index: int) -> str:
        return f"SUMPRODUCT({self._format_features(row)},{self._format_parameters(index)})"

    def _format_class_terms(self, row: int, class_index: int) -> str:
        """Return the score of one of more than two classes, without its constant."""
        if self.axis_count is not None:
            return f"-{self._format_squared_distance(row, class_index)}/2"
        if not self.pairs:
            return self._format_linear_terms(row, class_index)
        return "+".join(
            f"({_format_relative(row, column)}{'<=' if class_index == pair[0] else '>'}0)"
            for column, pair in enumerate(self.pairs, self.last_feature_column + 1)
            if class_index in pair
        )

    def _format_class_scores(self, row: int) -> str:
        return _format_row_span(row, self.first_class_column, self.column_count - 1)

    def _guard_formula(self, row: int, expression: str) -> str:
        """Leave the cell empty unless every feature is a number outside its invalid ranges."""
        features = self._format_features(row)
        is_invalid = f"COUNT({features})<{len(self.indicators)}"
        if self.range_count:
            columns = self.first_feature_column, self.last_feature_column
            first_upper_row = self.first_range_row + self.range_count
            lower = _format_block((self.first_range_row, first_upper_row - 1), columns)
            upper = _format_block((first_upper_row, self.first_spelling_row - 1), columns)
            matches = f"ISNUMBER({lower})*({features}>={lower})*({features}<={upper})"
            is_invalid = f"OR({is_invalid},SUMPRODUCT({matches})>0)"
        return f'=IF({is_invalid},"",{expression})'

    def _format_features(self, row: int) -> str:
        return _format_row_span(row, self.first_feature_column, self.last_feature_column)

    def _format_parameters(self, index: int) -> str:
        row = FIRST_PARAMETER_ROW + index
        return _format_block((row, row), (self.first_feature_column, self.last_feature_column))

    def _format_squared_distance(self, row: int, group: int) -> str:
        if not self.axis_count:
            return "0"
        first_column = self.last_feature_column + 1 + group * self.axis_count
        return f"SUMSQ({_format_row_span(row, first_column, first_column + self.axis_count - 1)})"


def format_level_match(cell: str, spellings: str, predictor: Predictor) -> str:
    """Return an array expression for whether `cell` equals each cell of the range `spellings`."""
    text = f'IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{cell})'
    keys = [f'SUBSTITUTE({value}&""," ","")' for value in (spellings, text)]
    if not any(map(is_case_sensitive, predictor.levels)):
        keys = [f"LOWER({key})" for key in keys]
    return f"EXACT({','.join(keys)})"


def list_spellings(predictor: Predictor) -> list[tuple[str | float, int]]:
    """List the levels, their codes, and the numbers that a spreadsheet makes of either: 01035."""
    levels = {level: index for index, level in enumerate(predictor.levels)}
    label_matcher = LevelMatcher(levels)
    codes = {code: levels[level] for code, level in predictor.codes.items()}
    # A code that is also another level's label is ambiguous, so then only labels are accepted.
    if any(
        label_matcher.find_level(code) not in (NO_LEVEL, index) for code, index in codes.items()
    ):
        codes = {}
    spellings = levels | codes
    pairs: list[tuple[str | float, int]] = list(spellings.items())
    pairs += LevelMatcher(spellings).by_number.items()
    return [(spelling, index + 1) for spelling, index in pairs]


def list_invalid_ranges(predictor: Predictor, encoding: FeatureEncoding) -> Ranges:
    """List the missing-value codes, and the numbers that are too large for percentages."""
    codes = frozenset((*encoding.missing, *predictor.missing_codes))
    ranges = [(code, code) for code in ColumnFormat(missing_codes=codes).find_missing_numbers()]
    ranges += predictor.missing_ranges
    number_format = predictor.number_format
    if number_format is not None and number_format.unit == PERCENT:
        limit = number_format.max_fraction * (1 + LIMIT_RTOL)
        ranges += [(limit, math.inf), (-math.inf, -limit)]
    return tuple(
        (max(lower, -MAX_CELL_NUMBER), min(upper, MAX_CELL_NUMBER)) for lower, upper in ranges
    )


def format_absolute(row: int, column: int) -> str:
    return f"${xl_col_to_name(column)}${row + 1}"


def _format_relative(row: int, column: int) -> str:
    return f"${xl_col_to_name(column)}{row + 1}"


def _format_row_span(row: int, first_column: int, last_column: int) -> str:
    return f"{_format_relative(row, first_column)}:{_format_relative(row, last_column)}"


def _format_block(rows: tuple[int, int], columns: tuple[int, int]) -> str:
    return f"{format_absolute(rows[0], columns[0])}:{format_absolute(rows[1], columns[1])}"
