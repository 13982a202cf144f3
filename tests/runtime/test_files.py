"""Atomic writes, and the guard against replacing a file of another format."""

import pytest

import cutline
from cutline.core.errors import InputError, OutputError
from cutline.runtime.files import atomic_write, write_text

X = [[0.0], [1.0], [2.0], [3.0]]
Y = [0, 0, 1, 1]


def write_then_raise(path, error):
    with atomic_write(path) as file:
        file.write(b"new")
        raise error


@pytest.mark.parametrize(
    ("error", "expected_type"), [(OSError(), OutputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_failed_write_keeps_old_content_and_no_temporary_file(tmp_path, error, expected_type):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(expected_type):
        write_then_raise(path, error)
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]


def test_write_follows_symbolic_link(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "target")
    write_text(link, "new")
    assert link.is_symlink()
    assert (tmp_path / "target").read_text() == "new"


@pytest.mark.parametrize(
    "write_file",
    [
        lambda path: cutline.save_rule(cutline.solve(X, Y), path),
        lambda path: cutline.certify(path, X, Y),
    ],
    ids=["save_rule", "certify"],
)
def test_library_replaces_only_its_own_format(tmp_path, write_file):
    path = tmp_path / "output"
    write_file(path)
    write_file(path)
    path.write_text("a thesis")
    with pytest.raises(InputError, match="exists and is not"):
        write_file(path)
    assert path.read_text() == "a thesis"
