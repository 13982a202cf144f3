import io

import openpyxl
import pytest

from cutline import read_dataset


@pytest.fixture
def write_file(tmp_path):
    """Write text, bytes, or a list of rows as xlsx, and return the path."""

    def write_file(content, name="table"):
        if isinstance(content, list):
            workbook = openpyxl.Workbook()
            for row in content:
                workbook.active.append(row)
            workbook.save(buffer := io.BytesIO())
            content = buffer.getvalue()
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read_table(write_file):
    def read_table(content, target="y", **options):
        return read_dataset(write_file(content), target, **options)

    return read_table


@pytest.fixture
def read_column(read_table):
    """Read 24 rows with a measurement `x` and a second column that cycles through `cells`."""

    def read_column(cells, name="z", **options):
        rows = (f"{k * 7 % 11}\t{cells[k % len(cells)]}\t{'ab'[k % 2]}\n" for k in range(24))
        return read_table(f"x\t{name}\ty\n" + "".join(rows), **options)

    return read_column
