"""The report content, tables and charts of a paper's reproduction."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from cutline.core.results import ReportContent, ResultTable
from cutline.report.documents.content import build_content
from cutline.report.documents.document import Chart
from cutline.studies.papers.okwonu_claims import OUTLIER_NAMES
from cutline.studies.papers.reproduction import Reproduction
from cutline.studies.papers.shinmura_tables import DatasetStudy
from cutline.studies.simulation.result import TEST_SETS, Simulation
from cutline.studies.simulation.simulate import PAPER_DESIGNS

VERDICTS = {True: "Holds", False: "Does not hold", None: "Inconclusive"}


@build_content.register
def build_reproduction_content(result: Reproduction) -> ReportContent:
    verdicts = [claim.holds for claim in result.claims]
    summary = [
        f"This run confirms {verdicts.count(True)} of the paper's {len(verdicts)} claims, and "
        f"contradicts {verdicts.count(False)}.",
        *(f"{VERDICTS[claim.holds]}: {claim.claim} {claim.evidence}" for claim in result.claims),
    ]
    tables = list(result.tables.values())
    return ReportContent(f"{result.paper}, reproduced", summary, tables, result.notes)


def build_paper_tables(result: Reproduction) -> dict[str, ResultTable]:
    """Return the claims and every table, by the stem of their file name."""
    rows = [[claim.claim, VERDICTS[claim.holds], claim.evidence] for claim in result.claims]
    claims = ResultTable("Claims", ("Claim", "Verdict", "Evidence"), rows)
    return {"claims": claims} | result.tables | result.details


def build_paper_charts(result: Reproduction) -> dict[str, Chart]:
    """Return the charts, by the stem of their file name."""
    charts: dict[str, Chart] = {}
    for study in result.studies.values():
        if isinstance(study, Simulation):
            charts.update(_generate_okwonu_charts(study))
        else:
            charts.update(_generate_shinmura_charts(study))
    return charts


def _generate_shinmura_charts(study: DatasetStudy) -> Iterator[tuple[str, Chart]]:
    from cutline.report.plots.papers import plot_differences, plot_minima
    from cutline.report.plots.studies import plot_subset_errors

    if not study.is_stand_in:
        caption = "A model on the diagonal has the published count."
        chart = Chart(f"{study.title}: the minima", partial(plot_minima, study), caption)
        yield f"{study.file_stem}_minima", chart
    title = f"{study.title}: errors against subset size"
    yield f"{study.file_stem}_sizes", Chart(title, partial(plot_subset_errors, study.resampled))
    caption = "Each point is a model of this run. To the right of zero, Revised IPLP is better."
    chart = Chart(f"{study.title}: Table 5", partial(plot_differences, study), caption)
    yield f"table5_{study.file_label}", chart


def _generate_okwonu_charts(simulation: Simulation) -> Iterator[tuple[str, Chart]]:
    from cutline.report.plots.studies import plot_contamination

    caption = "Bands span two standard errors. The optimal line is at the paper's value."
    for number, design in enumerate(PAPER_DESIGNS, 1):
        for kind, is_clean in product(OUTLIER_NAMES, TEST_SETS):
            test_set = TEST_SETS[is_clean]
            title = f"Figure {number}: {OUTLIER_NAMES[kind]}, {test_set} test set"
            draw = partial(
                plot_contamination, simulation, clean=is_clean, contamination=kind, rows=design.rows
            )
            yield f"figure{number}_{kind}_{test_set}", Chart(title, draw, caption)
