"""One table, saved in many ways, is read to the same values."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from cutline import InputError, read_dataset
from cutline.tables.readers import arrow, delimited

ROWS = [[1.5, -20, "ill"], [2.25, 31, "ill"], [0.1, 47, "wohlauf"], [4.0, 5, "wohlauf"]]
NAMES = ["größe", "age", "y"]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEAD, BODY = CSV.split("\n", 1)


def assert_reference_table(dataset, rows=(1, 2, 3, 4)):
    assert dataset.features == ("größe", "age")
    assert dataset.X.tolist() == [row[:2] for row in ROWS]
    assert dataset.y.tolist() == [row[2] for row in ROWS]
    assert dataset.rows.tolist() == list(rows)


def build_ods():
    def format_cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>"
        for row in [NAMES, *ROWS]
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    return buffer.getvalue()


VARIANTS = {
    "plain": CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "single quotes": FRAME.to_csv(index=False, quoting=2, quotechar="'"),
    "stray spaces": CSV.replace(",", " , ").replace("\n", " \n"),
    "aligned": FRAME.to_string(index=False),
    "aligned with row names": FRAME.to_string(),
    "index": FRAME.to_csv(),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "title": "Study 4, final\n\n" + CSV,
    "export details": "Target,y\nExported,2024-03-01\n" + CSV,
    "declared separator": "sep=;\n" + CSV.replace(",", ";"),
    "footnote": CSV + "\nSource: ward records\n",
    "total": CSV + "Total,63,\n",
    "mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "cp1252": CSV.encode("cp1252"),
    "gzip": gzip.compress(CSV.encode()),
    "xlsx": [NAMES, *ROWS],
    "xlsx of text": [NAMES, *([str(cell) for cell in row] for row in ROWS)],
    "xlsx off the corner": [["Study"], [], *([None, *row] for row in [NAMES, *ROWS])],
    "xlsx with statistics": [NAMES, *ROWS, [], [1.9, 15, "Mean"], [1.6, 29, "Std dev"]],
    "xlsx with a legend": [[*NAMES, None, "limit"], [*ROWS[0], None, 7], *ROWS[1:]],
    "ods": build_ods(),
    "parquet": FRAME.astype({"größe": "float32", "y": "category"}).to_parquet(),
    "arff": "% note\n@relation r\n@attribute 'größe' real\n@attribute age real\n"
    "@attribute y {ill,wohlauf}\n@data\n" + BODY.replace("ill", "'ill'"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_format_gives_the_same_table(read_table, variant):
    assert_reference_table(read_table(VARIANTS[variant]))


@pytest.mark.parametrize("extra", ["", ",,", HEAD, "# second ward"])
def test_skipped_rows_keep_their_numbers_and_are_noted(read_table, extra):
    lines = CSV.split("\n")
    dataset = read_table("\n".join([*lines[:3], extra, *lines[3:]]))
    assert_reference_table(dataset, rows=(1, 2, 4, 5))
    assert "row 3" in dataset.notes[0]


def test_unit_row_is_skipped(read_table):
    assert_reference_table(read_table(f"{HEAD}\ncm,years,\n{BODY}"), rows=(2, 3, 4, 5))


@pytest.mark.parametrize("name", ["Max", "SD", "#2", "Mean"])
def test_complete_last_row_is_data_regardless_of_its_name(read_table, name):
    dataset = read_table(f"who,x,y\nAl,1,a\nBo,2,b\nCy,4,a\n{name},3,b\n", features="x")
    assert dataset.X.ravel().tolist() == [1, 2, 4, 3]


def test_options_override_detection(read_table):
    text = "рост:y\n1:да\n2:нет\n".encode("cp1251")
    assert read_table(text, encoding="cp1251", separator=":").features == ("рост",)
    assert read_table(BODY, "V3", header=0).X.tolist() == [row[:2] for row in ROWS]


def test_shift_jis_is_decoded(read_table):
    text = "身長,判定\n" + "170.5,合格\n160.5,不合格\n" * 5
    dataset = read_table(text.encode("cp932"), "判定")
    assert (dataset.features, dataset.sample.classes) == (("身長",), ("不合格", "合格"))


def test_sheet_is_selected_and_merged_cells_are_filled(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in ("data", ROWS), ("half", ROWS[1:3]):
        sheet = book.create_sheet(title)
        for row in [NAMES, *rows]:
            sheet.append(row)
    book["data"].merge_cells("C2:C3")
    book.save(path := tmp_path / "book.xlsx")
    assert_reference_table(dataset := read_dataset(path, "y"))
    assert "Sheet 'data' is read" in dataset.notes[0]
    assert [len(read_dataset(path, "y", sheet=sheet).X) for sheet in ("HALF", 3)] == [2, 2]
    with pytest.raises(InputError, match=r"no sheet 'all'.*'data', 'half'"):
        read_dataset(path, "y", sheet="all")


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_name_classes_and_levels(tmp_path, write):
    frame = pd.DataFrame({"dose": [1, 2, 3, 1], "y": [0, 1, 1, 0]})
    labels = {"dose": {1: "low", 2: "mid", 3: "high"}, "y": {0: "well", 1: "ill"}}
    write(frame, path := str(tmp_path / "table"), variable_value_labels=labels)
    dataset = read_dataset(path, "y")
    assert dataset.features == ("dose=mid", "dose=high")
    assert dataset.y.tolist() == ["well", "ill", "ill", "well"]
    assert read_dataset(path, "y", numeric="dose").X.ravel().tolist() == [1, 2, 3, 1]
    assert read_dataset(path, "y", positive="0").sample.classes == ("ill", "well")


def test_missing_library_error_names_the_extra(read_table, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"pip install 'cutline\[stats\]'"):
        read_table(b"$FL2@(#) SPSS")


def test_standard_input_is_read_without_slow_imports():
    program = (
        "import sys, cutline; print(cutline.read_dataset('-', 'y').X.tolist());"
        "print({'pandas', 'pyarrow', 'chardet', 'numba', 'scipy'} & set(sys.modules))"
    )
    stdout = subprocess.check_output([sys.executable, "-c", program], input=b"x,y\n1,a\n2,b\n")
    assert stdout.split() == [b"[[1.0],", b"[2.0]]", b"set()"]


@pytest.mark.parametrize("seed", range(12))
def test_long_tables_are_read_in_blocks_to_the_values_written(read_table, monkeypatch, seed):
    monkeypatch.setattr(delimited, "MIN_ARROW_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    counts, add = [], arrow.BlockReader.add_block
    monkeypatch.setattr(
        arrow.BlockReader,
        "add_block",
        lambda *arguments: counts.append(add(*arguments)) or counts[-1],
    )
    rng = np.random.default_rng(seed)
    x = rng.normal(size=400) * 10.0 ** rng.integers(-20, 20, 400)
    x[rng.random(400) < 0.05] = np.nan
    site = rng.choice(["east", 'say "a"', "b,c;d", "two\nlines"], 400, p=[0.5, 0.2, 0.29, 0.01])
    y = rng.integers(0, 2, 400)
    text = pd.DataFrame({"x": x, "site": site, "y": y}).to_csv(
        index=False,
        sep=",;\t"[seed % 3],
        decimal=".,"[seed % 2],
        na_rep=["", "NA", "?", "."][seed % 4],
        lineterminator=["\n", "\r\n"][seed // 6],
    )
    dataset, complete = read_table(text), ~np.isnan(x)
    assert any(counts)
    assert dataset.rows.tolist() == (np.flatnonzero(complete) + 1).tolist()
    assert dataset.X[:, 0].tolist() == x[complete].tolist()
    assert dataset.X[:, 1].tolist() == (site == "east")[complete].tolist()
    assert dataset.y.tolist() == y[complete].tolist()


def test_long_aligned_text_is_read_in_blocks(read_table, monkeypatch):
    monkeypatch.setattr(delimited, "MIN_ARROW_BYTES", 0)
    assert_reference_table(read_table(VARIANTS["aligned with row names"]))
    with pytest.raises(InputError, match=r"row 2 .*has 2 cells"):
        read_table(VARIANTS["aligned"].replace("31", "  "))


@pytest.mark.parametrize(
    "variant", ["plain", "semicolons", "aligned", "utf-16", "gzip", "arff", "ods"]
)
def test_corrupted_file_gives_a_table_or_an_input_error(read_table, variant):
    original = (
        VARIANTS[variant].encode() if isinstance(VARIANTS[variant], str) else VARIANTS[variant]
    )
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(60):
        offset, size = rng.integers(len(original)), rng.choice([0, 1, 8, 1000])
        patch = bytes(rng.choice(list(b'",;\n\r\0 9y\xff'), rng.integers(3)).tolist())
        try:
            outcomes.append(
                np.isfinite(
                    read_table(original[:offset] + patch + original[offset + size :]).X
                ).all()
            )
        except InputError as error:
            outcomes.append("table" in str(error))
    assert all(outcomes)
