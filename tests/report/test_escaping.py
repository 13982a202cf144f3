"""Users' names and labels stay text in every output."""

import csv
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pytest
from commands import (
    run_command,
    run_json,
    write_csv_table,
)
from rich.cells import cell_len

from cutline import load_rule

# Two predictors, the target and two labels.
NAMES = [
    ("<script>alert(1)</script>", "a$_$b", "</title><b>", "=1+1", "mass [kg]"),
    ("=1+1", "mass [kg]", "判定", "<script>", "a$_$b"),
    ("重さ", '"><img src=x>', "{{ 7*7 }}", "_合格", "不合格 :smile:"),
]


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.texts = {}  # by tag
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags:
            self.texts[self.tags[-1]] = self.texts.get(self.tags[-1], "") + data


def write_table_with_names(directory, names):
    X = np.random.default_rng(0).normal(size=(30, 2)) + np.arange(30)[:, None] % 2
    return write_csv_table(directory / "t.csv", names[:3], X.round(2), names[3:] * 15)


@pytest.fixture(scope="module", params=NAMES, ids=["markup", "formula", "japanese"])
def outputs(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("escaping")
    reports = [f"--report={directory}/out.{suffix}" for suffix in ("html", "xlsx", "csv")]
    arguments = ("fit", *write_table_with_names(directory, request.param), "--method", "fisher")
    return (
        request.param,
        directory,
        run_command(*arguments, *reports, "--save", directory / "rule.json").stdout,
    )


def test_terminal_output_preserves_names(outputs):
    names, _, text = outputs
    assert [name for name in names if name not in text] == []
    confusion = text.split("Confusion table\n")[1].splitlines()[:4]
    assert len(set(map(cell_len, confusion))) == 1


def test_html_and_plots_escape_names(outputs):
    names, directory, _ = outputs
    page = ParsedPage((directory / "out.html").read_text("utf-8"))
    assert not {"script", "img", "b"} & set(page.tags)
    assert names[2] in page.texts["title"]
    for tag in ("span", "text"):  # the equation, and the plots' text
        assert [name for name in names[:2] + names[3:] if name not in page.texts[tag]] == []


def test_xlsx_stores_names_as_text(outputs):
    names, directory, _ = outputs
    workbook = openpyxl.load_workbook(directory / "out.xlsx")
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert {*names[:2], *names[3:]} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = [cell.value for cell in cells if cell.data_type == "f"]
    assert len(formulas) == 3 * 30  # score, predicted class and probability
    assert not any(name in formula for name in names for formula in formulas)


def test_csv_escapes_formulas(outputs):
    names, directory, _ = outputs
    with open(directory / "out.csv", encoding="utf-8-sig", newline="") as file:
        labels = {row["class"] for row in csv.DictReader(file)}
    assert labels == {"'=1+1" if name == "=1+1" else name for name in names[3:]}


def test_saved_rule_preserves_names_and_escapes_them_in_html(outputs):
    names, directory, _ = outputs
    saved = load_rule(directory / "rule.json")
    assert (saved.coding.features, set(saved.classes)) == (names[:2], set(names[3:]))
    assert not {"script", "img", "b"} & set(ParsedPage(saved._repr_html_()).tags)


@pytest.mark.parametrize("command", ["compare", "subsets", "validate"])
def test_other_commands_escape_names(tmp_path, command):
    reports = [f"--report={tmp_path}/out.{suffix}" for suffix in ("html", "xlsx")]
    run_json(command, *write_table_with_names(tmp_path, NAMES[0]), "--method", "fisher", *reports)
    page = ParsedPage((tmp_path / "out.html").read_text("utf-8"))
    assert "svg" in page.tags
    assert not {"script", "b"} & set(page.tags)
    workbook = openpyxl.load_workbook(tmp_path / "out.xlsx")
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert not any(cell.data_type == "f" and "1+1" in cell.value for cell in cells)


def test_control_characters_are_escaped_in_terminal(tmp_path):
    arguments = write_table_with_names(tmp_path, ("a\x1b]0;title\x07", "b\u202e", "y", "no", "yes"))
    printed = run_command("fit", *arguments, "--method", "fisher").output
    rejected = run_command("fit", *arguments, "--features", "absent", code=2).output
    assert r"a\x1b]0;title\x07" in printed
    assert not {"\x1b", "\x07", "\u202e"} & set(printed + rejected)
