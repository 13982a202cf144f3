"""Size limits. Larger input is refused before it is held in memory."""

from cutline.core.errors import InputError

GIB = 2**30
MAX_FILE_BYTES = 4 * GIB
MAX_UNPACKED_BYTES = GIB  # of a gzip file or a workbook
MAX_COLUMNS = 1_000_000
MAX_CELLS = 250_000_000  # rows times columns, and rows times features
MAX_SHEET_CELLS = 50_000_000  # from A1 to the last filled row and column
MAX_LEVELS = 1_000  # of one categorical predictor
MAX_LABELS = 10_000  # distinct values of the target


def check_file_size(source: str, byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"{source} holds more than the limit of {MAX_FILE_BYTES / GIB:g} GiB.")


def check_unpacked_size(source: str, byte_count: int) -> None:
    if byte_count > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES / GIB
        raise InputError(f"{source} unpacks to more than the limit of {limit:g} GiB.")


def check_shape(source: str, row_count: int, column_count: int, *, is_sheet: bool = False) -> None:
    max_cells = MAX_SHEET_CELLS if is_sheet else MAX_CELLS
    if column_count > MAX_COLUMNS:
        raise InputError(f"{source} has {column_count:,} columns; the limit is {MAX_COLUMNS:,}.")
    if row_count * column_count > max_cells:
        raise InputError(
            f"{source} spans {row_count:,} rows by {column_count:,} columns; "
            f"the limit is {max_cells:,} cells."
        )


def check_feature_shape(source: str, row_count: int, feature_count: int) -> None:
    check_shape(f"{source}, with its indicators,", row_count, feature_count)
