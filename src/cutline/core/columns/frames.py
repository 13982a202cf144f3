"""A pandas or Polars DataFrame, or a `pyarrow.Table`, to features."""

from typing import Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.columns.column import ColumnBuilder
from cutline.core.columns.encoder import encode_rows
from cutline.core.columns.normalization import normalize_text
from cutline.core.columns.number_inference import infer_number_formats
from cutline.core.columns.table import NameIndex, Table
from cutline.core.encoding import FeatureEncoding, Predictor


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def encode_frame(frame: Any, encoding: FeatureEncoding) -> Floats:
    """Return the features of every row. A missing value or an unseen level is an error."""
    keys = list(getattr(frame, "column_names", None) or frame.columns)
    names = [predictor.column for predictor in encoding.predictors]
    texts = [str(key) if key in names else normalize_text(str(key)) for key in keys]
    indices = NameIndex("X", texts).get_required_indices(names)
    cell_columns = [
        _extract_cells(frame[keys[index]], predictor)
        for index, predictor in zip(indices, encoding.predictors, strict=True)
    ]
    number_formats = infer_number_formats(
        [cells if isinstance(cells, list) else () for cells in cell_columns],
        decimal_mark=None,
        separator=",",
        training_formats=encoding.get_number_formats(range(len(names))),
    )
    columns = []
    for predictor, cells, number_format in zip(
        encoding.predictors, cell_columns, number_formats, strict=True
    ):
        builder = ColumnBuilder(encoding.make_column_format(predictor, number_format))
        if isinstance(cells, list):
            builder.add_cells(cells)
        else:
            builder.add_numbers(cells)
        columns.append(builder.build_column(predictor.column))
    is_data = np.ones(len(frame), bool)
    table = Table(NameIndex("X", names), columns, is_data, is_file=False)
    return encode_rows(table, encoding, is_data, is_strict=True).X


def _extract_cells(series: Any, predictor: Predictor) -> Floats | list[Any]:
    values = np.asarray(series)
    if not predictor.levels and values.dtype.kind in "biuf":
        if values.dtype == np.float32 and predictor.number_format is not None:
            values = values.astype(str)  # the shortest decimals, as the file readers take them
        return values.astype(np.float64)
    cells = series.to_pylist() if hasattr(series, "to_pylist") else list(series)
    return [_convert_cell(cell, is_numeric=not predictor.levels) for cell in cells]


def _convert_cell(cell: Any, *, is_numeric: bool) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if type(cell).__name__ in ("NAType", "NaTType"):  # avoids importing pandas
        return None
    return float(cell) if is_numeric and isinstance(cell, bool) else cell
