"""Discriminant analysis: the linear rule with the fewest errors, with proof."""

from importlib import import_module
from typing import Any

from cutline.core import display

# Each public name is imported on first use, so that a command loads only what it runs.
# `__init__.pyi` declares the same names for type checkers.
_NAMES_BY_MODULE = {
    "certificates.checker.steps": ("CertificateError",),
    "certificates.checker.verify": ("Verified", "verify"),
    "certificates.scorecard.verify": ("VerifiedScorecard",),
    "certificates.writer.certify": ("certify",),
    "classical.inference.result": ("Statistics",),
    "classical.inference.statistics": ("discriminant_statistics",),
    "core.errors": ("InputError",),
    "core.rule": (
        "LinearRule",
        "QuadraticRule",
        "MulticlassLinearRule",
        "MulticlassQuadraticRule",
        "PairwiseRule",
    ),
    "core.pairwise_solution": ("PairwiseSolution",),
    "core.scorecard": ("ScorecardItem", "ScorecardRule"),
    "core.serialization": ("SavedRule", "load_rule", "save_rule"),
    "core.solution": ("Solution",),
    "estimators.base": ("FitWarning",),
    "estimators.classical": ("QuadraticDiscriminant", "LogisticDiscriminant"),
    "estimators.fisher": ("FisherDiscriminant",),
    "estimators.exact": ("MinErrorDiscriminant",),
    "estimators.scorecard": ("ScorecardDiscriminant",),
    "estimators.smooth": ("SmoothDiscriminant",),
    "estimators.svm": ("MarginDiscriminant",),
    "estimators.oldf": ("IPOLDF", "RevisedIPOLDF", "RevisedLPOLDF", "RevisedIPLPOLDF"),
    "estimators.robust": ("FilterDiscriminant", "RobustDiscriminant"),
    "exact.solve": ("solve",),
    "metrics.evaluation": ("evaluate",),
    "report.plots.performance": ("plot_calibration",),
    "report.plots.canonical": ("plot_canonical",),
    "report.plots.coefficient_space": ("plot_coefficient_space",),
    "report.plots.distances": ("plot_distances",),
    "report.plots.rules": ("plot_boundary", "plot_roc", "plot_scores"),
    "report.plots.selection": ("plot_best_subsets", "plot_matryoshka"),
    "report.plots.studies": ("plot_contamination", "plot_subset_errors", "plot_validation"),
    "report.renderers.sql": ("format_sql",),
    "studies.papers.data": ("cpd_stand_in", "paper_table"),
    "studies.papers.okwonu": ("reproduce_okwonu",),
    "studies.papers.shinmura": ("reproduce_shinmura",),
    "studies.selection.all_subsets": ("subsets",),
    "studies.selection.best_subsets": ("best_subsets",),
    "studies.selection.matryoshka": ("matryoshka",),
    "studies.selection.partial_f": ("stepwise",),
    "studies.simulation.simulate": ("simulate",),
    "studies.validation.cross_validation": ("validate",),
    "studies.validation.permutation": ("permutation_test",),
    "tables.dataset": ("Dataset", "read_dataset"),
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'cutline' has no attribute {name!r}")
    value = getattr(import_module(f"cutline.{_MODULE_BY_NAME[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return list(__all__)


def _load_renderer() -> display.Renderer:
    from cutline.report import display as renderer

    return renderer


display.set_renderer_loader(_load_renderer)
