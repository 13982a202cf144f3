"""The certificate of a vote: true claims verify, and altered ones do not."""

import hashlib
import json

import numpy as np
import pytest
from multiclass_data import generate_classes

import cutline

X, y = generate_classes(0, column_count=2, spread=0.9)


@pytest.fixture
def path(tmp_path):
    cutline.certify(tmp_path / "vote.proof", X, y)
    return tmp_path / "vote.proof"


def rewrite_claim(path, **changes):
    header, claim, pairs = path.read_bytes()[:-32].split(b"\n", 2)
    content = b"\n".join([header, json.dumps(json.loads(claim) | changes).encode(), pairs])
    path.write_bytes(content + hashlib.sha256(content).digest())


@pytest.mark.parametrize("weight", [None, 0.1 + np.arange(len(y)) % 3], ids=["unit", "decimal"])
def test_checker_confirms_the_vote_and_each_pair_in_any_row_order(tmp_path, weight):
    path = tmp_path / "vote.proof"
    solution = cutline.certify(path, X, y, weight, costs={3: 2})
    reversed_weight = None if weight is None else weight[::-1]
    result = cutline.verify(path, X[::-1], y[::-1], reversed_weight, costs={3: 2})
    assert (result.errors, result.optimal) == (solution.errors, solution.optimal)
    assert result.lower_bound == pytest.approx(solution.lower_bound)
    assert [pair.errors for pair in result.pairs] == [pair.errors for pair in solution.pairs]
    assert all(pair.optimal for pair in result.pairs)


def test_changed_label_or_class_count_is_rejected(path):
    for labels in (np.roll(y, 1), y % 3, y % 2):
        with pytest.raises(cutline.CertificateError, match="table differs"):
            cutline.verify(path, X, labels)


@pytest.mark.parametrize(
    "changes",
    [
        {"permutation": [1, 0, 0, 0]},
        {"priority": [9, 0, 1, 2]},
        {"sizes": [1]},
        {"options": []},
        {"extra": 1},
    ],
    ids=repr,
)
def test_malformed_claim_is_rejected(path, changes):
    rewrite_claim(path, **changes)
    with pytest.raises(cutline.CertificateError, match="damaged"):
        cutline.verify(path, X, y)


def test_bound_follows_from_the_permutation(path):
    assert cutline.verify(path, X, y).lower_bound > 0
    rewrite_claim(path, permutation=[0, 1, 2, 3])
    assert cutline.verify(path, X, y).lower_bound == 0


def test_truncated_file_is_rejected(path):
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(cutline.CertificateError, match="checksum"):
        cutline.verify(path, X, y)
