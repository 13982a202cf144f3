"""Plain-text rendering."""

from cutline.core.results import ReportContent, ResultTable
from cutline.report.renderers.terminal import render_text


def test_narrow_terminal_truncates_no_digit():
    values = range(1234567, 1234575)
    table = ResultTable(
        "Table", ["Name", *(f"Heading {index}" for index in range(8))], [["a", *values]]
    )
    text = render_text(ReportContent("Title", ["word " * 30], [table]), width=40)
    assert max(map(len, text.splitlines())) <= 40
    assert [value for value in values if str(value) not in text] == []


def test_large_value_has_no_decimals():
    table = ResultTable("Odds", ["Ratio"], [[21.8843], [54170148.867]])
    assert render_text(ReportContent("Title", [], [table])).split()[-2:] == ["21.884", "54,170,149"]
