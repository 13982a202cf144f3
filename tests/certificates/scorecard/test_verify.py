"""The scorecard checker accepts true claims, and rejects a bound or a card that is false."""

import numpy as np
import pytest
from scorecard_enumeration import OPTION_NAMES, generate_binary_table, generate_options

import cutline
from cutline.certificates.scorecard.claim import read_scorecard_claim
from cutline.certificates.scorecard.writer import write_claim


def certify_card(path, X, y, weight=None, *limits, **options):
    model = cutline.ScorecardDiscriminant(*limits, **options).fit(X, y, weight)
    model.write_certificate(path, X, y, weight)
    return model


@pytest.mark.parametrize("option_name", OPTION_NAMES)
@pytest.mark.parametrize("seed", range(3))
def test_checker_accepts_exactly_the_true_bound(seed, option_name, tmp_path):
    rng = np.random.default_rng([seed, OPTION_NAMES.index(option_name), 1])
    X, y = generate_binary_table(rng, 150, 8)
    options, weight = generate_options(rng, option_name, X.shape)
    path = tmp_path / "card.proof"
    model = certify_card(path, X, y, weight, 4, 3, **options)
    costs = options.get("costs")
    verified = cutline.verify(path, X, y, weight, costs=costs)
    assert (verified.errors, verified.lower_bound) == (model.errors_, model.lower_bound_)
    assert verified.optimal

    # A worse card is valid and correctly counted, so only its bound is false.
    results = model.solution_.by_size.values()
    worse_results = [item for item in results if item.objective_value > model.objective_value_]
    for worse in worse_results:
        value = worse.objective_value
        claim = read_scorecard_claim(path)
        write_claim(path, claim._replace(rule=worse.rule, objective_value=value, lower_bound=value))
        with pytest.raises(cutline.CertificateError, match="The bound fails"):
            cutline.verify(path, X, y, weight, costs=costs)


def test_certificate_holds_for_shuffled_rows_with_missing_values(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 3))
    y = X.sum(axis=1) + rng.normal(size=100) > 0
    X[rng.random(X.shape) < 0.1] = np.nan
    weight = rng.random(100)
    model = certify_card(tmp_path / "card.proof", X, y, weight, 3, objective="youden")
    order = rng.permutation(100)
    verified = cutline.verify(tmp_path / "card.proof", X[order], y[order], weight[order])
    assert verified.optimal
    assert verified.rule == model.rule_


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"objective_value": 1, "lower_bound": 1}, "recount fails"),
        ({"lower_bound": 1000}, "above the objective"),
        ({"max_conditions": 1}, "too many conditions"),
        ({"candidates": []}, "not a candidate"),
        ({"objective": "min_sensitivity", "floor": 1}, "does not meet"),
        ({"forced": [[]]}, "omits a forced predictor"),
        ({"table": "0"}, "table differs"),
        ({"max_points": 10**6}, "'max_points' in its claim is invalid"),
        ({"signs": None}, "'signs' in its claim is invalid"),
        ({"features": 3}, "malformed"),
    ],
)
def test_false_claim_is_rejected(changes, message, tmp_path):
    X, y = generate_binary_table(np.random.default_rng(5), 200, 8)
    path = tmp_path / "card.proof"
    certify_card(path, X, y, None, 3)
    write_claim(path, read_scorecard_claim(path)._replace(**changes))
    with pytest.raises(cutline.CertificateError, match=message):
        cutline.verify(path, X, y)


def test_truncated_certificate_is_rejected(tmp_path):
    X, y = generate_binary_table(np.random.default_rng(5), 50, 4)
    path = tmp_path / "card.proof"
    certify_card(path, X, y)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(cutline.CertificateError, match="checksum"):
        cutline.verify(path, X, y)
