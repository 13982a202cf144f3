import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import cutline
from cutline.methods import METHODS


def test_default_designs_give_published_optima():
    conditions = cutline.simulate("fisher", rates=0.1, replications=2).conditions
    assert [round(condition.optimal, 4) for condition in conditions] == [0.9998, 0.9982, 0.9949]


def test_fisher_approaches_bayes_accuracy_on_large_clean_sample():
    result = cutline.simulate("fisher", designs=[(2000, 3, 2)], rates=0, replications=50)
    [condition] = result.conditions
    assert condition.optimal == pytest.approx(norm.cdf(1))
    assert abs(condition.correct - condition.optimal) < 3 * condition.correct_se < 0.005


def test_standard_error_matches_deviation_between_seeds():
    options = {"designs": [(20, 2, 2)], "rates": 0.1, "replications": 30}
    runs = [cutline.simulate("fisher", seed=seed, **options).conditions[0] for seed in range(60)]
    expected = np.std([run.correct for run in runs], ddof=1)
    assert np.mean([run.correct_se for run in runs]) == pytest.approx(expected, rel=0.25)


def test_fisher_matches_scikit_learn_on_same_draws():
    methods = ["fisher", LinearDiscriminantAnalysis()]
    result = cutline.simulate(methods, designs=[(20, 3, 2)], rates=0.2, replications=20, n_jobs=1)
    assert result.conditions[1].gain == result.conditions[1].gain_se == 0


@pytest.mark.parametrize("method", ["fisher", "filter"])
def test_batch_fits_match_separate_fits(method, monkeypatch):
    options = {"designs": [(30, 2, 3), (5, 6, 3)], "rates": 0.2, "replications": 40, "n_jobs": 1}
    actual = cutline.simulate(method, **options).to_dict()
    monkeypatch.setitem(METHODS, method, METHODS[method]._replace(batch_fit_function=None))
    assert actual == cutline.simulate(method, **options).to_dict()


def test_peak_memory_is_independent_of_replications():
    run_study = partial(cutline.simulate, "fisher", designs=[(100, 5, 3)], rates=0.1, n_jobs=1)
    run_study(replications=2)
    peaks = []
    for replications in (1000, 10_000):
        tracemalloc.start()
        run_study(replications=replications)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rates": [10]}, "A rate is 10"),
        ({"designs": [(30, 2)]}, r"not \(rows"),
        ({"designs": [(3, 2, 1)], "train_size": 0.9}, "train_size is 0.9"),
        ({"designs": [(10**6, 10**3, 1)]}, "values in one replication"),
        ({"contamination": "unknown"}, "choose from variance"),
    ],
)
def test_invalid_argument_is_named(arguments, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.simulate("fisher", **arguments)
