import openpyxl
import pytest
from libreoffice import convert_workbooks, needs_libreoffice

from cutline import InputError, read_dataset
from cutline.tables.readers import spreadsheet

ROWS = [[1.5, 0.25, "a"], [2.5, 0.5, "b"], [4.0, 0.125, "a"], [3.0, 1.5, "b"]]


@pytest.fixture
def workbook_path(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["x", "share", "y"], *ROWS]:
        workbook.active.append(row)
    for cell in workbook.active["B"][1:]:
        cell.number_format = "0.0%"
    workbook.save(tmp_path / "table.xlsx")
    return tmp_path / "table.xlsx"


@needs_libreoffice
@pytest.mark.parametrize(("extension", "unit"), [("xls", ""), ("ods", "%")])
def test_file_saved_by_libreoffice_is_read(workbook_path, tmp_path, extension, unit):
    [path] = convert_workbooks([workbook_path], extension, tmp_path / "converted")
    dataset = read_dataset(path, "y")
    assert dataset.X.tolist() == [row[:2] for row in ROWS]
    assert dataset.y.tolist() == [row[2] for row in ROWS]
    assert dataset.coding.predictors[1].number_format.unit == unit


def test_bare_number_among_percent_cells_is_rejected(workbook_path):
    assert read_dataset(workbook_path, "y").X.tolist() == [row[:2] for row in ROWS]
    workbook = openpyxl.load_workbook(workbook_path)
    workbook.active.append([2.0, 45, "a"])
    workbook.save(workbook_path)
    with pytest.raises(InputError, match=r"row 5 .*'share': '45' .* unit, '%'"):
        read_dataset(workbook_path, "y")


def test_encrypted_workbook_error_names_the_password(read_table):
    with pytest.raises(InputError, match="protected by a password"):
        read_table(b"\xd0\xcf\x11\xe0" + bytes(508) + "EncryptedPackage".encode("utf-16-le"))


def test_calamine_panic_becomes_an_input_error(workbook_path, monkeypatch):
    def raise_panic(*_, **__):
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    monkeypatch.setattr(spreadsheet, "_select_sheet", raise_panic)
    with pytest.raises(InputError, match="as a workbook: index out of bounds"):
        read_dataset(workbook_path, "y")
