"""The charts in the HTML reports of `fit` and `compare`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from cutline.analysis.evaluated_fit import EvaluatedFit
from cutline.core.fit import Fit
from cutline.core.rule import LinearRule
from cutline.core.sample import Sample
from cutline.report.documents.document import Chart
from cutline.report.documents.sentences import format_method_name
from cutline.report.plots.canonical import plot_canonical
from cutline.report.plots.coefficient_space import plot_coefficient_space
from cutline.report.plots.distances import plot_distances
from cutline.report.plots.rules import plot_boundary, plot_roc, plot_scores

CANONICAL_CAPTION = (
    "The observations on the canonical functions that best separate the class means. An ellipse "
    "holds 95% of a normal class. Shading shows the rule's predictions in this plane; an "
    "observation off the plane can have another prediction, so errors are circled."
)
ROC_CAPTION = (
    "Sensitivity and specificity on the training data at every threshold. A dot marks the rule's "
    "own threshold."
)
COEFFICIENT_SPACE_CAPTION = (
    "Each point is a rule and each line is an observation, so the error count changes only across "
    "a line. Every rule inside the outlined cell misclassifies the same observations as the best "
    "rule. The legend gives each method's training errors."
)


def build_rule_charts(
    results: Sequence[EvaluatedFit], featured: EvaluatedFit, reference_fits: Mapping[str, Fit]
) -> list[Chart]:
    """Return the charts of `results`. `reference_fits` are marked only in coefficient space."""
    sample = results[0].dataset.sample
    fits = {result.method: result.fit for result in results}
    distances_charts = [
        build_distances_chart(result) for result in results if result.fit.distances is not None
    ]
    suffix = f": {format_method_name(featured.method)}" if len(results) > 1 else ""
    if not sample.is_binary:
        return [build_canonical_chart(featured, suffix), *distances_charts]
    return [
        build_scores_chart(featured, suffix),
        Chart("ROC curve (training)", partial(plot_roc, fits, sample), ROC_CAPTION),
        *build_two_predictor_charts(fits, reference_fits, sample),
        *distances_charts,
    ]


def build_canonical_chart(result: EvaluatedFit, title_suffix: str) -> Chart:
    draw = partial(plot_canonical, result.fit, result.dataset.sample)
    return Chart(f"Canonical plot{title_suffix}", draw, CANONICAL_CAPTION)


def build_scores_chart(result: EvaluatedFit, title_suffix: str) -> Chart:
    sample = result.dataset.sample
    caption = (
        f"Bars above the axis and left of the threshold are errors on {sample.classes[1]}; "
        f"those below and to the right are errors on {sample.classes[0]}."
    )
    draw = partial(plot_scores, result.fit, sample)
    return Chart(f"Scores by class (training){title_suffix}", draw, caption)


def build_two_predictor_charts(
    fits: Mapping[str, Fit], reference_fits: Mapping[str, Fit], sample: Sample
) -> Iterator[Chart]:
    if len(sample.features) != 2 or np.isnan(sample.X).any():
        return
    yield Chart("Decision boundary", partial(plot_boundary, fits, sample), "A line is where f = 0.")
    all_fits = {**fits, **reference_fits}
    if any(isinstance(fit.rule, LinearRule) for fit in all_fits.values()):
        draw = partial(plot_coefficient_space, all_fits, sample)
        yield Chart("Coefficient space", draw, COEFFICIENT_SPACE_CAPTION)


def build_distances_chart(result: EvaluatedFit) -> Chart:
    return Chart(
        f"Distances from the class ({result.method})",
        partial(plot_distances, result.fit, result.dataset.sample, rows=result.dataset.rows),
        "Observations above the line were excluded as outliers before the rule was fitted.",
    )
