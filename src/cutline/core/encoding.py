"""The schema that a fit infers: how each column of a table becomes features of a rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cutline.core.columns.column import ColumnFormat, Ranges
from cutline.core.columns.normalization import DEFAULT_MISSING_CODES
from cutline.core.columns.number_format import NumberFormat


@dataclass(frozen=True, slots=True)
class Predictor:
    """A numeric column, or a categorical one with an indicator for each level but the first."""

    column: str
    levels: tuple[str, ...] = ()
    codes: Mapping[str, str] = field(default_factory=dict)  # the level of each labelled code
    # None if the rule was fitted on an array or saved in version 1: the scoring file decides.
    number_format: NumberFormat | None = None
    is_text: bool = False  # levels are matched as text, so 0381 differs from 381
    missing_codes: tuple[str, ...] = ()
    missing_ranges: Ranges = ()
    label: str = ""  # the variable label of an SPSS, Stata or SAS file
    # For scorecards, whose conditions can test any level, and whether a value is missing.
    has_reference_indicator: bool = False  # the first level has an indicator too
    allows_missing: bool = False  # a missing value is NaN in each feature, and its row is kept

    @property
    def features(self) -> tuple[str, ...]:
        names = [f"{self.column}={self.levels[index]}" for index in self.indicated_levels]
        return tuple(names) or (self.column,)

    @property
    def indicated_levels(self) -> range:
        """The indices of the levels that have an indicator."""
        return range(0 if self.has_reference_indicator else 1, len(self.levels))


@dataclass(frozen=True, slots=True)
class FileDialect:
    """Reading options of the training file that a scoring file cannot reveal by itself."""

    encoding: str | None = None
    separator: str | None = None
    has_header: bool = True


@dataclass(frozen=True, slots=True)
class FeatureEncoding:
    predictors: tuple[Predictor, ...]
    missing: tuple[str, ...] = ()  # further missing-value codes of every column, such as -999
    not_missing: tuple[str, ...] = ()  # default codes and value labels that are real values
    dialect: FileDialect = FileDialect()

    @classmethod
    def from_numeric_columns(cls, names: Iterable[str]) -> FeatureEncoding:
        return cls(tuple(map(Predictor, names)))

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(name for predictor in self.predictors for name in predictor.features)

    def list_feature_sources(self) -> list[tuple[Predictor, str | None]]:
        """Return each feature's predictor, and the level that it indicates, or None."""
        sources: list[tuple[Predictor, str | None]] = []
        for predictor in self.predictors:
            levels = [predictor.levels[index] for index in predictor.indicated_levels]
            sources += [(predictor, level) for level in levels] or [(predictor, None)]
        return sources

    def get_number_formats(self, indices: Iterable[int]) -> dict[int, NumberFormat]:
        """Return the stored formats by column index, given each predictor's index."""
        return {
            index: predictor.number_format
            for index, predictor in zip(indices, self.predictors, strict=True)
            if predictor.number_format is not None
        }

    def make_column_format(self, predictor: Predictor, number_format: NumberFormat) -> ColumnFormat:
        """Return how to parse a predictor's column for scoring."""
        default_codes = DEFAULT_MISSING_CODES.difference(predictor.levels, predictor.codes)
        return ColumnFormat(
            None if predictor.is_text else number_format,
            default_codes.union(self.missing, predictor.missing_codes),
            predictor.missing_ranges,
        )
