"""Rules and certificates of release 0.1.0, on tables whose default reading has since changed."""

import json

import pytest
from commands import run_command, run_json
from datasets import ROOT

TABLES = ROOT / "tests/data/regressions/input"
STORED = ROOT / "tests/data/saved/release_0_1_0"  # written by that release; never edit them
SCORES = json.loads((STORED / "scores.json").read_text())


def get_table_path(name):
    return TABLES / name if (TABLES / name).exists() else STORED / "tables" / name


@pytest.mark.parametrize("name", SCORES)
def test_version_1_certificate_verifies(name):
    proof = (STORED / name).with_suffix(".proof")
    assert run_json("verify", proof, get_table_path(name))["optimal"]


@pytest.mark.parametrize("name", SCORES)
def test_version_1_rule_gives_the_released_scores(name):
    result = run_json("predict", (STORED / name).with_suffix(".json"), get_table_path(name))
    assert result["scores"] == pytest.approx(SCORES[name])


def test_version_1_certificate_does_not_cover_an_added_column(tmp_path):
    header, *rows = (TABLES / "id_named_number_kept.csv").read_text().splitlines()
    lines = [f"z,{header}", *(f"{index % 7},{row}" for index, row in enumerate(rows))]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    run_command("verify", STORED / "id_named_number_kept.proof", tmp_path / "table.csv", code=1)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("merged_codes.csv", ",007,", ",012,"), ("mixed_levels.csv", ",2a,", ",3,")],
)
def test_version_1_certificate_rejects_a_changed_level(tmp_path, name, old, new):
    (tmp_path / name).write_text(get_table_path(name).read_text().replace(old, new, 1))
    run_command("verify", (STORED / name).with_suffix(".proof"), tmp_path / name, code=1)
