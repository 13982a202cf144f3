"""Charts of the studies' results. Matplotlib is imported only when a page draws one."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from cutline.report.documents.content import build_charts
from cutline.report.documents.document import Chart
from cutline.report.documents.metrics import build_curve_charts
from cutline.studies.selection.all_subsets_result import Subsets
from cutline.studies.selection.best_subsets_result import BestSubsets
from cutline.studies.selection.matryoshka_result import Matryoshka
from cutline.studies.simulation.result import TEST_SETS, Simulation
from cutline.studies.validation.result import Validation

MAX_CHARTED_SETTINGS = 12  # of a simulation
SIZE_CAPTION = "Training errors tend to decrease as predictors are added, even irrelevant ones."


@build_charts.register
def build_validation_charts(result: Validation) -> list[Chart]:
    draw = _defer_plot(lambda: _import_study_plots().plot_validation, result)
    caption = "A line spans the 95% confidence interval of the test error."
    roc_curves = {item.method: item.out_of_fold.compute_roc_curve() for item in result.methods}
    calibration_curves = result.collect_calibration_curves()
    return [
        Chart("Training and test errors", draw, caption),
        *build_curve_charts(roc_curves, calibration_curves, result.classes, "out-of-fold"),
    ]


@build_charts.register
def build_subsets_charts(result: Subsets) -> list[Chart]:
    draw = _defer_plot(lambda: _import_study_plots().plot_subset_errors, result)
    return [Chart("Errors against subset size", draw, SIZE_CAPTION)]


@build_charts.register
def build_best_subsets_charts(result: BestSubsets) -> list[Chart]:
    draw = _defer_plot(lambda: _import_selection_plots().plot_best_subsets, result)
    return [Chart("Fewest errors of each size", draw, SIZE_CAPTION)]


@build_charts.register
def build_matryoshka_charts(result: Matryoshka) -> list[Chart]:
    if not result.models:
        return []
    draw = _defer_plot(lambda: _import_selection_plots().plot_matryoshka, result)
    caption = "A set as large as those of permuted labels is no evidence of a real difference."
    return [Chart("Sizes of the separating sets", draw, caption)]


@build_charts.register
def build_simulation_charts(result: Simulation) -> list[Chart]:
    settings = dict.fromkeys(
        (condition.contamination, condition.rows, condition.columns, condition.distance)
        for condition in result.conditions
    )
    charts = []
    for kind, rows, columns, distance in list(settings)[:MAX_CHARTED_SETTINGS]:
        caption = f"The training set includes {result.outliers[kind]}. Bands: 2 standard errors."
        for is_clean, test_set in TEST_SETS.items():
            draw = _defer_plot(
                lambda: _import_study_plots().plot_contamination,
                result,
                clean=is_clean,
                contamination=kind,
                rows=rows,
                columns=columns,
                distance=distance,
            )
            title = f"{rows:,} observations per class, {columns} predictors: {test_set} test set"
            charts.append(Chart(title, draw, caption))
    return charts


def _import_study_plots() -> ModuleType:
    from cutline.report.plots import studies

    return studies


def _import_selection_plots() -> ModuleType:
    from cutline.report.plots import selection

    return selection


def _defer_plot(
    get_plot: Callable[[], Callable[..., Any]], result: Any, **options: Any
) -> Callable[..., Any]:
    """Return a function that draws `result`. `get_plot`, which imports, runs only then."""
    return lambda ax: get_plot()(result, ax=ax, **options)
