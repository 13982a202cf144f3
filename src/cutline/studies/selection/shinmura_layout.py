"""The layout of Shinmura's Tables 1 to 4, for `subsets` and for the reproduction of his paper."""

from cutline.core.results import Cell
from cutline.methods import MNM
from cutline.studies.fit_status import FitState
from cutline.studies.selection.all_subsets_result import SubsetModel, Subsets
from cutline.studies.selection.resamples import LARGE_RESAMPLE_SIZE
from cutline.studies.selection.stepwise import BY_WILKS
from cutline.studies.selection.subset_fits import ModelFit

REVISED_LP = "revised-lp"
REVISED_IPLP = "revised-iplp"
SHINMURA_METHODS = (MNM, REVISED_LP, REVISED_IPLP)

ERROR_COUNT_NOTE = (
    f"EC is the error count on {LARGE_RESAMPLE_SIZE:,} draws from the training observations, and % "
    "is that error rate minus the training error rate, in points. Neither is a test error."
)
SHINMURA_METHODS_NOTE = (
    "IP is the minimum, LP is Revised LP-OLDF and IPLP is Revised IPLP-OLDF; EC1 and EC2 belong to "
    "IP and IPLP. An observation on the decision boundary is an error, and LP on boundary counts "
    "those with |f| <= 1e-6."
)


def build_layout_record(result: Subsets, model: SubsetModel) -> dict[str, Cell]:
    """Return the table row of `model`, by heading."""
    record: dict[str, Cell] = {"Predictors": model.label, "Size": model.size}
    if result.by:
        record["Path"] = model.path
    if _has_shinmura_methods(result):
        ip, lp, iplp = model.fits.values()
        record |= {
            "IP": ip.errors,
            "EC1": ip.resample_errors,
            "IP %": _compute_rate_difference(result, ip),
            "LP": lp.errors,
            "IPLP": iplp.errors,
            "EC2": iplp.resample_errors,
            "IPLP %": _compute_rate_difference(result, iplp),
            "LP on boundary": lp.on_plane,
        }
    else:
        for method, fit in model.fits.items():
            record[method] = fit.errors
            record[f"{method} EC"] = fit.resample_errors
            record[f"{method} %"] = _compute_rate_difference(result, fit)
    record["R²"] = round(model.r_squared, 4)
    if result.by == BY_WILKS:
        record["Wilks' lambda"] = round(1 - model.r_squared, 4)
    if any(status.failed or status.unproven for status in result.fit_statuses):
        record["Remarks"] = _format_remarks(model)
    return record


def format_layout_note(result: Subsets) -> str:
    if _has_shinmura_methods(result):
        return f"{SHINMURA_METHODS_NOTE} {ERROR_COUNT_NOTE}"
    return ERROR_COUNT_NOTE


def _has_shinmura_methods(result: Subsets) -> bool:
    return tuple(result.methods) == SHINMURA_METHODS


def _compute_rate_difference(result: Subsets, fit: ModelFit) -> float:
    """Return Shinmura's "%": the large resample's error rate minus the training error rate."""
    difference = fit.resample_errors / result.resample_total - fit.errors / result.total
    return round(100 * difference, 1) + 0.0  # adding zero turns -0.0 into 0.0


def _format_remarks(model: SubsetModel) -> str:
    remarks = []
    for method, fit in model.fits.items():
        if fit.state != FitState.FITTED.label:
            bound = f", lower bound {fit.lower_bound}" if fit.lower_bound else ""
            remarks.append(f"{method} {fit.state}{bound}")
    return "; ".join(remarks)
