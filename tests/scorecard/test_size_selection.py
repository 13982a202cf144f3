"""The number of conditions, chosen by cross-validation."""

import numpy as np
import pytest

from cutline import FitWarning, ScorecardDiscriminant


def generate_noisy_conjunction():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (120, 14))
    return X, (X[:, 0] & X[:, 1]) ^ (rng.random(120) < 0.12)


def test_selected_size_omits_conditions_that_fit_noise():
    X, y = generate_noisy_conjunction()
    assert len(ScorecardDiscriminant().fit(X, y).items_) > 2
    model = ScorecardDiscriminant(select_size=True).fit(X, y)
    assert [item.feature for item in model.items_] == [0, 1]
    assert model.optimal_


def test_limit_during_selection_keeps_the_largest_card_and_warns():
    X, y = generate_noisy_conjunction()
    full = ScorecardDiscriminant().fit(X, y)
    model = ScorecardDiscriminant(select_size=True, node_limit=full.solution_.nodes + 1)
    with pytest.warns(FitWarning, match="size was not selected"):
        model.fit(X, y)
    assert model.items_ == full.items_
