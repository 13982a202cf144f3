import codecs

import pytest

from cutline.tables.writers.delimited import write_csv


@pytest.mark.parametrize(("last_cell", "prefix"), [("u", b""), ("ü", codecs.BOM_UTF8)])
def test_byte_order_mark_precedes_only_non_ascii_text(tmp_path, last_cell, prefix):
    write_csv(tmp_path / "out.csv", ["x"], [["a"]] * 600 + [[last_cell]] + [["b"]] * 600)
    expected = "x\n" + "a\n" * 600 + f"{last_cell}\n" + "b\n" * 600
    assert (tmp_path / "out.csv").read_bytes() == prefix + expected.encode()
