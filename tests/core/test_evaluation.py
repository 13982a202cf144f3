"""The definition of a misclassified observation among more than two classes."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from cutline import InputError, MulticlassLinearRule, PairwiseRule
from cutline.core.evaluation import TOLERANCE, find_misclassified
from cutline.core.sample import make_sample


def generate_grid(seed):
    """Return a generator, and rows with labels on a grid so coarse that scores often tie."""
    rng = np.random.default_rng(seed)
    return rng, rng.integers(-1, 2, (60, 2)).astype(float), rng.integers(0, 4, 60)


@pytest.mark.parametrize("seed", range(10))
def test_tie_with_another_class_is_an_error(seed):
    rng, X, y = generate_grid(seed)
    rule = MulticlassLinearRule(rng.integers(-1, 2, (4, 2)) / 10, rng.integers(-1, 2, 4) / 10)
    scores = (10 * rule.scores(X)).round()
    expected = [
        np.count_nonzero(row >= row[label]) > 1 for row, label in zip(scores, y, strict=True)
    ]
    assert find_misclassified(rule, X, y).tolist() == expected


def test_margin_at_the_tolerance_is_decided_exactly():
    rule = MulticlassLinearRule(np.array([[1.0], [0.0], [0.0]]), np.array([0.0, 1.0, -5.0]))
    x = 1 + 2 * TOLERANCE + np.arange(-3, 4) * 2.0**-52
    expected = [Fraction(value) - 1 <= Fraction(TOLERANCE) * (Fraction(value) + 1) for value in x]
    assert len(set(expected)) == 2
    assert find_misclassified(rule, x[:, None], np.zeros(len(x), int)).tolist() == expected


@pytest.mark.parametrize("seed", range(10))
def test_vote_is_correct_only_if_it_wins_however_boundary_votes_go(seed):
    rng, X, y = generate_grid(seed)
    entries = rng.integers(-1, 2, (6, 3)).astype(float)
    rule = PairwiseRule(entries[:, :2], entries[:, 2], rng.permutation(4))
    expected = []
    for scores, label in zip(X @ rule.coef.T + rule.intercept, y, strict=True):
        choices = [
            [pair[int(score > 0)]] if score else pair
            for pair, score in zip(rule.pairs, scores, strict=True)
        ]
        totals = (
            4 * np.bincount(votes, minlength=4) + rule.priority for votes in product(*choices)
        )
        expected.append(any(total.argmax() != label for total in totals))
    assert find_misclassified(rule, X, y).tolist() == expected


@pytest.mark.parametrize("dtype", [str, object])
def test_labels_are_sorted_and_a_pair_keeps_its_costs(dtype):
    labels = np.array(list("cabca"), dtype)
    sample = make_sample(np.arange(5)[:, None], labels, costs={"c": 3})
    assert (sample.classes, sample.class_indices.tolist()) == (("a", "b", "c"), [2, 0, 1, 2, 0])
    pair = sample.take_pair(0, 2)
    assert (pair.positive.tolist(), pair.row_cost.tolist()) == ([1, 0, 1, 0], [3, 1, 3, 1])


@pytest.mark.parametrize(
    ("y", "weight", "message"),
    [
        ([0.5, 1.5, 2.5], None, "continuous"),
        (np.array([1, "b", "c"], object), None, "mixes types"),
        (["a", "b", "c"], [1, 0, 1], "class 'b' is zero"),
    ],
)
def test_invalid_labels_are_rejected(y, weight, message):
    with pytest.raises(InputError, match=message):
        make_sample([[0], [1], [2]], y, weight)
