"""`fit --certificate` and `verify` as a user runs them, on valid and invalid files."""

import hashlib
import json
import shutil
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from certificate_builder import STORED, SURVEY, CertificateBuilder
from commands import BANKNOTE, IRIS, get_case_arguments, run_command, run_json

import cutline
from cutline.certificates.checker.file import MAX_FILE_BYTES
from cutline.certificates.writer import blocks

BOXES = STORED / "boxes.proof"


@pytest.fixture
def proof(tmp_path):
    return tmp_path / "rule.proof"


def write_with_checksum(path, *parts):
    content = b"".join(parts)
    path.write_bytes(content + hashlib.sha256(content).digest())
    return path


def read_header_lines():
    return b"".join(BOXES.read_bytes().splitlines(keepends=True)[:2])


@pytest.mark.parametrize(
    "table",
    [
        (*IRIS, "--features", "Sepal.Length,Sepal.Width", "--positive", "versicolor"),
        (*get_case_arguments(11), "--groups", "A,B", "--cost", "B=2.5"),
        (
            *get_case_arguments(11),
            "--positive",
            "B",
            "--separator",
            ",",
            "--header",
            "1",
            "--missing",
            "x",
        ),
        get_case_arguments(13),
        get_case_arguments(15),
        get_case_arguments(23),
        (SURVEY, "--target", "answer", "--weights", "count", "--drop", "c", "--categorical", "b"),
    ],
)
def test_verify_reuses_table_options_of_fit(proof, table):
    fitted = run_json("fit", *table, "--certificate", proof)
    verified = run_json("verify", proof, table[0])
    assert verified["verified"]
    shared = verified.keys() & fitted.keys() - {"notes"}
    assert shared > {"errors", "lower_bound", "optimal", "rows_used", "features", "coef", "costs"}
    assert {key: verified[key] for key in shared} == {key: fitted[key] for key in shared}


def test_text_output_states_verified_claim():
    text = run_command("verify", STORED / "conflicts.proof", SURVEY).stdout
    for line in (
        "Verified: the rule has a cost of 10, and no linear rule does better.",
        "Rows: 47.",
        "Target: answer, no against yes.",
        "Features: a, b, c, d.",
        "Weights: count.",
        "Read with: --target answer --weights count --drop total",
    ):
        assert line in text.splitlines()


def test_stopped_search_verifies_as_not_optimal(proof):
    table = (*IRIS, "--features", "Sepal.Length,Sepal.Width")
    fitted = run_json("fit", *table, "--node-limit", 1, "--certificate", proof)
    assert 0 < fitted["lower_bound"] < fitted["errors"]
    text = run_command("verify", proof, IRIS[0]).stdout
    assert "not as optimal" in text
    assert f"less than {fitted['lower_bound']}." in text


def test_explicit_options_override_stored_options(tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(
        SURVEY.read_text().replace("answer", "reply").replace(",", ";").replace(".", ",")
    )
    assert "no column 'answer'" in run_command("verify", BOXES, other, code=2).stderr
    assert run_json("verify", BOXES, other, "--target", "reply")["errors"] == 10


def test_python_certificate_requires_target(proof):
    data = cutline.read_dataset(IRIS[0], "Species")
    cutline.certify(proof, data.X, data.y)
    assert "--target" in run_command("verify", proof, IRIS[0], code=2).stderr
    assert run_json("verify", proof, *IRIS)["errors"] == 1


def test_rejection_names_first_failed_step(proof):
    builder = CertificateBuilder.load_stored("conflicts")
    builder.raise_bound()
    result = run_command("verify", builder.write_file(proof), SURVEY, "--json", code=1)
    data = json.loads(result.stdout)
    assert data["verified"] is False
    assert f"Step {data['step']} (LEAF) fails" in data["reason"]
    assert data["reason"] in result.stderr


def test_method_without_proof_is_rejected(proof):
    result = run_command("fit", *IRIS, "--method", "revised-ip", "--certificate", proof, code=2)
    assert "revised-ip gives no proof" in result.stderr
    assert not proof.exists()


def test_certificate_never_overwrites_table(tmp_path):
    table = shutil.copy(IRIS[0], tmp_path)
    assert (
        "overwrite" in run_command("fit", table, *IRIS[1:], "--certificate", table, code=2).stderr
    )


def test_failed_write_preserves_file_and_result(proof, monkeypatch):
    shutil.copy(BOXES, proof)
    monkeypatch.setattr("cutline.certificates.writer.blocks.MAX_FILE_BYTES", 100)
    result = run_command("fit", *IRIS, "--certificate", proof, code=2)
    assert "Proven optimal" in result.stdout
    assert "over the limit" in result.stderr
    assert [path.read_bytes() for path in proof.parent.iterdir()] == [BOXES.read_bytes()]


def test_interrupted_write_preserves_file_and_result(proof, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    shutil.copy(BOXES, proof)
    monkeypatch.setattr(blocks.BlockWriter, "finish_file", raise_interrupt)
    assert "Proven optimal" in run_command("fit", *IRIS, "--certificate", proof, code=130).stdout
    assert [path.read_bytes() for path in proof.parent.iterdir()] == [BOXES.read_bytes()]


def test_certify_rejects_unwritable_path(proof):
    with pytest.raises(cutline.InputError, match="Cannot write"):
        cutline.certify(proof / "deeper", [[0], [1]], [0, 1])


def test_resumed_search_is_certified(proof, tmp_path):
    fit = ("fit", *BANKNOTE, "--features", "Length,Left,Right", "--checkpoint", tmp_path / "state")
    assert not run_json(*fit, "--node-limit", 5)["optimal"]
    for _ in range(2):  # the second finds the search finished
        run_command(*fit, "--certificate", proof)
        assert run_json("verify", proof, BANKNOTE[0])["lower_bound"] == 31


def test_unsupported_file_is_input_error(proof):
    assert "No such file" in run_command("verify", proof, SURVEY, code=2).stderr
    assert "regular file" in run_command("verify", proof.parent, SURVEY, code=2).stderr
    assert "not a cutline certificate" in run_command("verify", SURVEY, BOXES, code=2).stderr
    proof.write_bytes(BOXES.read_bytes().replace(b"certificate 1", b"certificate 9"))
    assert "later format" in run_command("verify", proof, SURVEY, code=2).stderr


def test_oversized_file_is_rejected(proof):
    with open(proof, "wb") as file:
        file.write(read_header_lines())
        file.truncate(MAX_FILE_BYTES + 1)  # sparse
    assert "limit of 8 GiB" in run_command("verify", proof, SURVEY, code=2).stderr


@pytest.mark.parametrize("seed", range(10))
def test_truncated_or_corrupt_file_is_rejected(proof, seed):
    content = bytearray(BOXES.read_bytes())
    position = np.random.default_rng(seed).integers(22, len(content))
    proof.write_bytes(content[:position])
    assert "damaged" in run_command("verify", proof, SURVEY, code=1).stderr
    content[position] ^= 1
    proof.write_bytes(content)
    assert "damaged" in run_command("verify", proof, SURVEY, code=1).stderr


@pytest.mark.parametrize(
    "data",
    [
        bytes(2**25),
        b"",
        struct.pack("<4I", 0, 0, 0, 1),
        struct.pack("<4I", 2**32 - 1, 2**32 - 1, 2**32 - 1, 8),
        struct.pack("<7I", 1, 0, 0, 1, 99, 0, 0),
        struct.pack("<7I", 1, 0, 0, 1, 1, 5, 0),
        struct.pack("<7Iq", 1, 1, 0, 8, 1, 1, 0, -1),
        struct.pack("<7Id", 1, 0, 1, 1, 1, 0, 1, np.nan),
    ],
    ids=range(8),
)
def test_malformed_block_is_rejected(proof, data):
    packed = zlib.compress(data)
    write_with_checksum(proof, read_header_lines(), struct.pack("<I", len(packed)), packed)
    assert "the block after step 0" in run_command("verify", proof, SURVEY, code=1).stderr


@pytest.mark.parametrize("claim", [b"[]", b"{}", b"[" * 10**5, b"\xff", b" " * 2**24], ids=range(5))
def test_malformed_claim_is_rejected(proof, claim):
    write_with_checksum(proof, b"cutline certificate 1\n", claim, b"\n")
    assert "its claim" in run_command("verify", proof, SURVEY, code=1).stderr


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"path": "other.csv"}, 1),
        ({"features": [["a"]]}, 1),
        ({"costs": {"no": "1"}}, 1),
        ({"header": "1"}, 1),
        ({"decimal": "x"}, 1),
        ({"header": -(10**30)}, 2),
        ({"encoding": "zlib"}, 2),
        ({"costs": {"no": -1.0}}, 2),
    ],
)
def test_stored_options_are_validated(proof, options, code):
    builder = CertificateBuilder.load_stored("boxes")
    builder.update_claim(options=builder.claim.options | options)
    assert run_command("verify", builder.write_file(proof), SURVEY, code=code).stderr


def test_verify_imports_neither_search_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "cutline", "verify", BOXES, SURVEY]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "checker.sweep" in process.stderr
    assert "numba" not in process.stderr
    assert "cutline.exact" not in process.stderr
