"""Okwonu (2014), "Supervised learning techniques based on Fisher and Filter linear ..."."""

from itertools import product

from cutline.core.defaults import ALL_CORES
from cutline.core.notes import Note
from cutline.core.results import Cell, ResultTable
from cutline.studies.execution.runner import DirectoryPath, ProgressCallback
from cutline.studies.fit_status import build_fit_status_notes
from cutline.studies.papers.okwonu_claims import COMPARED_METHODS, OUTLIER_NAMES, evaluate_claims
from cutline.studies.papers.reproduction import Reproduction
from cutline.studies.result_tables import make_table
from cutline.studies.simulation.contamination import Design
from cutline.studies.simulation.result import TEST_SETS, Simulation
from cutline.studies.simulation.simulate import (
    DEFAULT_INFLATION,
    DEFAULT_REPLICATIONS,
    DEFAULT_SHIFT,
    PAPER_DESIGNS,
    PAPER_RATES,
    simulate,
)

PUBLISHED_OPTIMA = dict(zip(PAPER_DESIGNS, (0.9998, 0.9982, 0.9949), strict=True))


def reproduce_okwonu(
    *,
    replications: int = DEFAULT_REPLICATIONS,
    inflation: float = DEFAULT_INFLATION,
    shift: float = DEFAULT_SHIFT,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Repeat the three figures of Okwonu (2014) under two kinds of outliers.

    The MCD rule and the smooth method run beside the paper's two methods.

    Parameters
    ----------
    replications, inflation, shift
        As in `simulate`.
    seed, n_jobs, scheduler, checkpoint, progress
        As in `validate`.

    Returns
    -------
    Reproduction

    Raises
    ------
    InputError
        If an argument is invalid.

    Examples
    --------
    >>> import cutline
    >>> list(cutline.reproduce_okwonu(replications=2).tables)
    ['figure1', 'figure2', 'figure3']
    """
    simulation = simulate(
        COMPARED_METHODS,
        contamination=list(OUTLIER_NAMES),
        replications=replications,
        inflation=inflation,
        shift=shift,
        priors="equal",
        seed=seed,
        n_jobs=n_jobs,
        scheduler=scheduler,
        checkpoint=checkpoint,
        progress=progress,
    )
    return Reproduction(
        paper="Okwonu (2014)",
        claims=evaluate_claims(simulation),
        tables={
            f"figure{number}": _build_figure_table(simulation, number, design)
            for number, design in enumerate(PAPER_DESIGNS, 1)
        },
        details={"conditions": simulation.tidy()},
        studies={"simulation": simulation},
        notes=_build_notes(simulation),
        seed=seed,
    )


def _build_figure_table(simulation: Simulation, number: int, design: Design) -> ResultTable:
    records = []
    for kind, is_clean, rate in product(OUTLIER_NAMES, TEST_SETS, PAPER_RATES):
        conditions = simulation.where(rows=design.rows, contamination=kind, rate=rate)
        record: dict[str, Cell] = {
            "Outliers": kind,
            "Test set": TEST_SETS[is_clean],
            "%": round(100 * rate),
        }
        for condition in conditions:
            accuracy = condition.get_accuracy(is_clean)
            record[condition.method] = round(accuracy.mean, 4)
            record[f"{condition.method} SE"] = round(accuracy.standard_error, 4)
        record["Optimal"] = round(conditions[0].optimal, 4)
        record["Paper optimal"] = PUBLISHED_OPTIMA[design]
        records.append(record)
    return make_table(
        f"Figure {number}: {design.rows} observations in each class, {design.columns} predictors",
        records,
        "The mean probability of correct classification in "
        f"{simulation.replications:,} replications.",
    )


def _build_notes(simulation: Simulation) -> list[str]:
    outliers = ", and ".join(simulation.outliers.values())
    return [
        Note(
            "assumed_outliers",
            "The paper gives neither its outliers nor the values in its figures, so the comparison "
            f"is qualitative. This run uses {outliers}.",
        ),
        Note(
            "assumed_parameters",
            "The distances are chosen to give the paper's optimal probabilities. The filter's "
            "cutoff, the 0.975 quantile of chi-square, is assumed. The MCD rule and the smooth "
            "method are not in the paper.",
        ),
        Note(
            "significance_criterion",
            "A difference is significant if it exceeds two Monte Carlo standard errors.",
        ),
        *build_fit_status_notes(*(condition.fit_status for condition in simulation.conditions)),
    ]
