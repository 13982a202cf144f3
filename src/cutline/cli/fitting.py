"""What `fit` and `compare` share: progress lines, and the extras that their reports need."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace

import click

from cutline.analysis.comparison import REFERENCE_TIME_LIMIT, fit_reference_rules
from cutline.analysis.cross_validation import add_cross_validation
from cutline.analysis.evaluated_fit import EvaluatedFit
from cutline.analysis.scorecard_comparison import compare_scorecard
from cutline.cli.console import track_progress
from cutline.cli.options.method import MethodOptions
from cutline.cli.output import Output
from cutline.core.defaults import DEFAULT_SEED
from cutline.core.formatting import format_number
from cutline.core.solution import Progress
from cutline.methods import METHODS
from cutline.report.documents.document import Chart
from cutline.report.renderers.write import HTML_SUFFIXES, XLSX_SUFFIX
from cutline.runtime.interrupts import handle_interrupt

add_unseen_option = click.option(
    "--unseen/--no-unseen",
    default=None,
    help="Add the cross-validated error. Default: with a floor, or an HTML or xlsx report.",
)


@dataclass(frozen=True, slots=True)
class ProgressPrinter:
    """The `ProgressObserver` of the commands."""

    show_progress: Callable[[str], None]

    def report_method(self, method: str, method_number: int, method_count: int) -> None:
        self.show_progress(f"Fitting {method}, {method_number} of {method_count}")

    def report_search(self, method: str, state: Progress) -> None:
        self.show_progress(
            f"{method}: best {format_number(state.errors)}, "
            f"lower bound {format_number(state.lower_bound)}, "
            f"{state.nodes:,} nodes, {state.seconds:.0f} s (Ctrl-C keeps the best)"
        )

    def report_fold(self, method: str, completed_count: int, fold_count: int) -> None:
        self.show_progress(f"Cross-validating {method}: {completed_count} of {fold_count}")


@contextmanager
def observe_progress(methods: Iterable[str]) -> Iterator[ProgressPrinter]:
    uses_kernels = any(METHODS[method].uses_kernels for method in methods)
    with track_progress(kernels=uses_kernels) as show_progress:
        yield ProgressPrinter(show_progress)


def ignore_interrupt() -> AbstractContextManager[None]:
    """Protect a short step between a fit and the printing of its rule."""
    return handle_interrupt(lambda: None)


def cross_validate_if_requested(
    results: list[EvaluatedFit], options: MethodOptions, unseen: bool | None, output: Output
) -> list[EvaluatedFit]:
    """Cross-validate if `unseen` is set, or by default for a report or beside a floor."""
    if unseen is None:
        has_floor = any(result.formulation.floor for result in results)
        unseen = has_floor or output.has_report((*HTML_SUFFIXES, XLSX_SUFFIX))
    if not unseen:
        return results
    methods = [result.method for result in results]
    seed = options.keywords.get("seed", DEFAULT_SEED)
    with observe_progress(methods) as observer:
        return add_cross_validation(results, options.select_applicable(methods), observer, seed)


def add_scorecard_comparison(result: EvaluatedFit, options: MethodOptions) -> EvaluatedFit:
    """Extend the cross-validation of a scorecard to each size, and to logistic regression."""
    estimate = result.cross_validation
    if result.fit.scorecard is None or estimate is None or estimate.error_rate is None:
        return result
    fit_options = options.select_applicable([result.method])[result.method]
    try:
        with observe_progress([result.method]) as observer:
            comparison = compare_scorecard(result, fit_options, observer)
    except KeyboardInterrupt:
        return replace(result, cross_validation=estimate._replace(is_interrupted=True))
    return replace(result, scorecard_comparison=comparison)


def build_requested_charts(
    results: Sequence[EvaluatedFit], featured: EvaluatedFit, options: MethodOptions, output: Output
) -> list[Chart]:
    """Return the charts of `results` if an HTML report is requested. Some show only `featured`."""
    if not output.has_report(HTML_SUFFIXES):
        return []
    reference_options = options.with_values(time_limit=REFERENCE_TIME_LIMIT)
    reference_fits = {}
    with suppress(KeyboardInterrupt), track_progress():
        reference_fits = fit_reference_rules(results, reference_options.select_applicable(METHODS))
    with ignore_interrupt():
        from cutline.report.documents.performance import build_cross_validation_charts
        from cutline.report.plots.rule_charts import build_rule_charts  # imports Matplotlib

        training_charts = build_rule_charts(results, featured, reference_fits)
        return [*build_cross_validation_charts(results), *training_charts]
