"""The report content of the studies."""

import numpy as np
import pytest

import cutline

Y = np.arange(60) % 2
X = np.random.default_rng(0).normal(size=(60, 3)) + 0.7 * Y[:, None]


@pytest.mark.parametrize(
    "run_study",
    [
        lambda: cutline.validate(X, Y, scheme="shinmura", repeats=3, select="forward"),
        lambda: cutline.permutation_test(X, Y, permutations=5),
        lambda: cutline.subsets(X, Y, resamples=2),
        lambda: cutline.best_subsets(X, Y),
        lambda: cutline.matryoshka(X, Y),
        lambda: cutline.simulate(replications=2, rates=[0.1]),
        lambda: cutline.reproduce_okwonu(replications=2),
    ],
)
def test_result_prints_summary_and_tables(run_study):
    result = run_study()
    content = result.build_content()
    printed = " ".join(str(result).split())
    assert content.summary[0] in repr(result)
    assert content.summary[0] in printed
    for table in content.tables:
        assert table.title in printed
        assert table.to_frame().shape == (len(table.rows), len(table.columns))


@pytest.mark.parametrize(
    "run_study", [cutline.validate, cutline.permutation_test, cutline.subsets, cutline.best_subsets]
)
def test_summary_states_costs_only_if_given(run_study):
    assert "costs: 1 for class 0 and 2.5 for class 1" in repr(
        run_study(X[:20], Y[:20], costs={1: 2.5})
    )
    assert "cost" not in repr(run_study(X[:20], Y[:20]))


def test_validation_names_both_rates_under_costs():
    result = cutline.validate(X, Y, "fisher", costs={1: 5})
    method = result["fisher"]
    headline = result.build_content().summary[0]
    assert f"weighted error rate {100 * method.error:.1f} % (95% CI" in headline
    assert f"and error rate {100 * method.error_rate:.1f} % (95% CI" in headline


def test_subsets_headline_is_minimum_over_all_methods():
    methods = {"skewed": ("fisher", {"priors": (1, 99)}), "balanced": "fisher"}
    result = cutline.subsets(X, Y, methods, resamples=10)
    training, m2, out_of_bag, _ = result.build_content().summary
    means = [mean for model in result.models for mean in model.resampled.values()]
    min_errors = min(fit.errors for model in result.models for fit in model.fits.values())
    assert f", {min_errors} of 60," in training
    assert f"{100 * min(mean.m2 for mean in means):.2f} %" in m2
    assert f"{100 * min(mean.out_of_bag for mean in means):.2f} %" in out_of_bag
    assert all("balanced" in sentence for sentence in (training, m2, out_of_bag))


def test_default_subsets_table_has_shinmura_layout():
    headings = cutline.subsets(X, Y).build_content().tables[0].columns
    assert headings[2:9] == ["IP", "EC1", "IP %", "LP", "IPLP", "EC2", "IPLP %"]
