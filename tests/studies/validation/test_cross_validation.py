import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import cutline
from cutline.core.sample import make_sample
from cutline.studies.validation.splits import make_splits


def predict_naive_fisher(X, y, test_X):
    means = [X[y == label].mean(axis=0) for label in (0, 1)]
    residuals = np.vstack([X[y == label] - means[label] for label in (0, 1)])
    coef = np.linalg.solve(residuals.T @ residuals / (len(X) - 2), means[1] - means[0])
    return (test_X - (means[0] + means[1]) / 2) @ coef + np.log(y.mean() / (1 - y.mean())) > 0


def list_note_codes(result):
    return [note.code for note in result.build_content().notes]


@pytest.mark.parametrize("scheme", ["kfold", "loo", "holdout", "bootstrap", "shinmura"])
def test_errors_match_naive_loop_over_splits(make_gaussians, scheme):
    X, y = make_gaussians(1)
    splits = make_splits(make_sample(X, y), scheme, 3)
    weights = [splits[index] for index in range(len(splits))]
    train_rows = [np.repeat(np.arange(60), train.astype(int)) for train, _ in weights]
    pooled_rows = np.concatenate(train_rows)
    test_errors = []
    m1 = []
    m2 = []
    for rows, (_, test_weight) in zip(train_rows, weights, strict=True):
        assert not test_weight[rows].any()
        is_misclassified = predict_naive_fisher(X[rows], y[rows], X) != y
        test_errors.extend(is_misclassified[test_weight > 0])
        m1.append(is_misclassified[rows].mean())
        m2.append(is_misclassified[pooled_rows].mean())

    actual = cutline.validate(X, y, "fisher", scheme=scheme, seed=3)["fisher"]
    assert actual.error == actual.error_rate == pytest.approx(np.mean(test_errors))
    assert actual.training_error == pytest.approx(np.mean(m1))
    assert actual.interval[0] < actual.error < actual.interval[1]
    if scheme == "shinmura":
        assert actual.resampled.m1 == pytest.approx(np.mean(m1))
        assert actual.resampled.m2 == pytest.approx(np.mean(m2))
        assert actual.resampled.coefficients[0][0] > 0  # the only informative predictor
        assert all(y[rows].sum() == 30 for rows in train_rows)


def test_frequency_weights_match_repeated_rows(make_gaussians):
    X, y = make_gaussians(2, row_count=20)
    weight = np.random.default_rng(0).integers(0, 4, 20)
    expected = cutline.validate(X.repeat(weight, 0), y.repeat(weight), "fisher", scheme="loo")
    actual = cutline.validate(
        X, y, "fisher", sample_weight=weight, weight_type="frequency", scheme="loo"
    )
    assert actual.error == pytest.approx(expected.error)
    assert list_note_codes(actual) == ["frequency_weights"]


@pytest.mark.parametrize("scheme", ["kfold", "loo", "holdout", "bootstrap"])
def test_sampling_weights_give_chance_error_on_noise(make_gaussians, scheme):
    X, y = make_gaussians(0, row_count=100, distance=0)
    weight = np.random.default_rng(0).integers(20, 60, 100)
    repeats = None if scheme == "loo" else 5
    options = {"sample_weight": weight, "scheme": scheme, "repeats": repeats, "n_jobs": 1}
    tree = DecisionTreeClassifier()  # memorizes any row that it has seen
    assert 0.35 < cutline.validate(X, y, tree, **options).error < 0.65
    assert cutline.validate(X, y, tree, weight_type="frequency", **options).error == 0


def test_scale_of_sampling_weights_does_not_narrow_the_interval(make_gaussians):
    X, y = make_gaussians(0)
    options = {"method": DecisionTreeClassifier(max_depth=1), "scheme": "holdout"}
    expected = cutline.validate(X, y, **options).methods[0]
    result = cutline.validate(X, y, sample_weight=np.full(60, 1024), **options)
    assert result.methods[0].interval == pytest.approx(expected.interval)
    assert result.effective_size == pytest.approx(60)
    assert list_note_codes(result) == ["sampling_weights"]


def test_error_rate_excludes_costs(make_gaussians):
    result = cutline.validate(*make_gaussians(0), "fisher", costs={1: 4})["fisher"]
    assert result.error == pytest.approx(np.average(result.class_errors, weights=[1, 4]))
    assert result.error_rate == pytest.approx(np.mean(result.class_errors))
    assert result.interval[0] < result.error < result.interval[1]
    assert result.error_rate_interval[0] < result.error_rate < result.error_rate_interval[1]


def test_nested_selection_gives_chance_error_on_noise(make_gaussians):
    nested_errors = []
    biased_errors = []
    options = {"method": "fisher", "folds": 5, "repeats": 1}
    for seed in range(12):
        X, y = make_gaussians(seed, column_count=50, distance=0)
        nested_errors.append(cutline.validate(X, y, select="forward", size=5, **options).error)
        numbers = cutline.subsets(X, y, "fisher", path="forward", max_size=5).models[0].numbers
        biased_errors.append(cutline.validate(X[:, np.array(numbers) - 1], y, **options).error)
    assert 0.45 < np.mean(nested_errors) < 0.55
    assert np.mean(biased_errors) < 0.35


def test_selector_receives_only_training_rows(make_gaussians):
    row_counts = []

    def select_first_column(train):
        row_counts.append(len(train.X))
        return [0]

    cutline.validate(*make_gaussians(0), "fisher", repeats=1, select=select_first_column, n_jobs=1)
    assert row_counts == [54] * 10


@pytest.mark.parametrize("select", ["forward", "backward"])
@pytest.mark.parametrize("weight", [1 / 60, 1000])
def test_scale_of_sampling_weights_does_not_change_selection(make_gaussians, select, weight):
    X, y = make_gaussians(0, column_count=6)
    options = {"select": select, "folds": 3, "repeats": 1}
    expected = cutline.validate(X, y, "fisher", **options)["fisher"].selected
    actual = cutline.validate(X, y, "fisher", sample_weight=np.full(60, weight), **options)
    assert actual["fisher"].selected == expected


@pytest.mark.parametrize("max_weight", [1, 200])
def test_intervals_cover_true_error(make_gaussians, max_weight):
    is_covered = []
    for seed in range(60):
        X, y = make_gaussians(seed)
        weight = np.random.default_rng(seed).integers(1, max_weight + 1, 60)
        test_X, test_y = make_gaussians(seed + 1000, row_count=5000)
        predicted = predict_naive_fisher(X.repeat(weight, 0), y.repeat(weight), test_X)
        result = cutline.validate(X, y, "fisher", sample_weight=weight, folds=5, repeats=2)
        lower, upper = result["fisher"].interval
        is_covered.append(lower <= np.mean(predicted != test_y) <= upper)
    assert np.mean(is_covered) >= 0.9


def test_methods_share_splits(make_gaussians):
    methods = {
        "fisher": "fisher",
        "equivalent": LinearDiscriminantAnalysis(),
        "skewed": ("fisher", {"priors": (1, 99)}),
    }
    result = cutline.validate(*make_gaussians(0, row_count=200), methods, repeats=1, n_jobs=1)
    equivalent, skewed, _ = result.differences
    assert equivalent.difference == 0
    assert equivalent.interval[0] < 0 < equivalent.interval[1]
    assert skewed.interval[1] < 0


def test_failed_fits_are_counted_and_reported(make_gaussians):
    methods = ["fisher", LogisticRegression(C=-1)]
    result = cutline.validate(*make_gaussians(0), methods, repeats=1, n_jobs=1)
    assert result["LogisticRegression"].fit_status.failed == 10
    assert result["LogisticRegression"].error == 0.5
    assert list_note_codes(result) == ["failed_fits"]


def test_unproven_fits_are_counted_and_reported(make_gaussians):
    X, y = make_gaussians(0, row_count=150, column_count=6, distance=0)
    result = cutline.validate(X, y, folds=3, repeats=1, node_limit=1, time_limit=None)
    assert result["mnm"].fit_status.unproven == 3
    assert list_note_codes(result) == ["unproven_fits"]


def test_budget_reports_completed_splits(make_gaussians):
    result = cutline.validate(*make_gaussians(0), "fisher", repeats=100_000, budget=0.05, n_jobs=1)
    assert 0 < result.replicates < result.planned
    assert list_note_codes(result) == ["budget_exhausted"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 61}, "folds is 61"),
        ({"scheme": "loo", "repeats": 3}, "repeats does not apply"),
        ({"groups": np.arange(60) % 2}, "only one group"),
        ({"groups": [1, 2]}, "groups has shape"),
        ({"size": 2}, "size needs a forward, backward or best"),
        ({"big_m": 5}, "big_m is not an option"),
        ({"seed": -1}, "seed is -1"),
        ({"n_jobs": 0}, "n_jobs is 0"),
        ({"priors": "odd"}, "priors is 'odd'"),
    ],
)
def test_invalid_argument_is_named(make_gaussians, arguments, message):
    with pytest.raises(cutline.InputError, match=message):
        cutline.validate(*make_gaussians(0), "fisher", **arguments)
