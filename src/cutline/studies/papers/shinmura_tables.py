"""The results of Shinmura's study on each data set, and tables that compare them with his."""

from dataclasses import dataclass

from cutline.core.results import Cell, ResultTable
from cutline.methods import FISHER, LOGISTIC, MNM
from cutline.studies.papers.cpu_times import SolverTimes
from cutline.studies.papers.published import (
    PUBLISHED_RESULTS,
    DifferenceRange,
    PublishedCounts,
    PublishedResults,
    read_published_counts,
)
from cutline.studies.result_tables import RESAMPLING_NOTE, convert_to_percent, make_table
from cutline.studies.selection.all_subsets_result import SubsetModel, Subsets
from cutline.studies.selection.shinmura_layout import (
    REVISED_IPLP,
    build_layout_record,
    format_layout_note,
)

BASELINES = {FISHER: "Fisher", LOGISTIC: "Logistic"}
# Fields of MeanErrors, and the sample on which each is measured.
STATISTICS = {"m1": "Training", "m2": "Pooled training", "out_of_bag": "Out-of-bag"}
DIFFERENCE_DIGITS = 9  # so that rounding errors do not give a tie a sign


@dataclass(frozen=True, slots=True)
class DatasetStudy:
    name: str  # a key of PUBLISHED_RESULTS
    is_stand_in: bool  # if so, the published results are of other data, and are not shown
    training: Subsets  # IP, LP and IPLP on the whole sample
    resampled: Subsets  # IP, IPLP and the baselines on the resamples; same order of models
    times: dict[str, SolverTimes]  # by solver

    @property
    def published(self) -> PublishedResults:
        return PUBLISHED_RESULTS[self.name]

    @property
    def title(self) -> str:
        return f"{self.published.title} stand-in" if self.is_stand_in else self.published.title

    @property
    def file_label(self) -> str:
        return f"{self.name}_stand_in" if self.is_stand_in else self.name

    @property
    def file_stem(self) -> str:
        return f"table{self.published.table_number}_{self.file_label}"

    def pair_with_published(self) -> list[tuple[SubsetModel, PublishedCounts | None]]:
        counts = {} if self.is_stand_in else read_published_counts(self.published.table_number)
        return [(model, counts.get(tuple(model.numbers))) for model in self.training.models]

    def list_published_minima(self) -> list[tuple[SubsetModel, int]]:
        return [(model, counts.ip) for model, counts in self.pair_with_published() if counts]

    def get_published_range(self, baseline: str, statistic: str) -> DifferenceRange | None:
        return None if self.is_stand_in else self.published.differences.get((baseline, statistic))

    def compute_differences(self, baseline: str, statistic: str) -> list[float]:
        """Return each model's mean error of `baseline` minus that of IPLP, in points."""
        differences = []
        for model in self.resampled.models:
            baseline_error = getattr(model.resampled[baseline], statistic)
            iplp_error = getattr(model.resampled[REVISED_IPLP], statistic)
            differences.append(round(100 * (baseline_error - iplp_error), DIFFERENCE_DIGITS))
        return differences


def build_counts_table(study: DatasetStudy) -> ResultTable:
    """Return one of Tables 1 to 4, with the out-of-bag errors and the published counts."""
    records = []
    pairs = zip(study.pair_with_published(), study.resampled.models, strict=True)
    for (model, published), resampled_model in pairs:
        record = build_layout_record(study.training, model)
        for label, method in (("IP", MNM), ("IPLP", REVISED_IPLP)):
            out_of_bag_error = resampled_model.resampled[method].out_of_bag
            record[f"{label} out-of-bag %"] = convert_to_percent(out_of_bag_error)
        if not study.is_stand_in:
            for field in PublishedCounts._fields:
                record[f"Paper {field.upper()}"] = getattr(published, field, None)
        records.append(record)
    title = f"Table {study.published.table_number}: {study.title}"
    return make_table(title, records, format_layout_note(study.training))


def build_differences_table(studies: list[DatasetStudy]) -> ResultTable:
    """Return Table 5."""
    records = [
        _build_difference_record(study, baseline, statistic)
        for study in studies
        for baseline in BASELINES
        for statistic in STATISTICS
    ]
    return make_table(
        "Table 5: a baseline's mean error minus that of IPLP, in points",
        records,
        "Minimum and maximum are over the models. The paper's validation sample is all resamples "
        "pooled, which repeats the training observations.",
    )


def build_mean_errors_table(studies: list[DatasetStudy]) -> ResultTable:
    records: list[dict[str, Cell]] = [
        {
            "Data": study.title,
            "Predictors": model.label,
            "Method": method,
            "M1": convert_to_percent(means.m1),
            "M2": convert_to_percent(means.m2),
            "Out-of-bag": convert_to_percent(means.out_of_bag),
            "Failed": means.fit_status.failed,
            "Unproven": means.fit_status.unproven,
        }
        for study in studies
        for model in study.resampled.models
        for method, means in model.resampled.items()
    ]
    return make_table("Mean error rate over the resamples, %", records, RESAMPLING_NOTE)


def build_times_table(studies: list[DatasetStudy], highs_time_limit: float) -> ResultTable:
    records = []
    for study in studies:
        measured = [_build_time_record(study, solver) for solver in study.times]
        if not study.is_stand_in:
            published = study.published
            published_record: dict[str, Cell] = {
                "Data": study.title,
                "Solver": "Paper",
                "IP": published.ip_seconds,
                "IPLP": published.iplp_seconds,
                "Ratio": round(published.ip_seconds / published.iplp_seconds, 1),
            }
            records.append(dict.fromkeys(measured[0]) | published_record)
        records.extend(measured)
    return make_table(
        "CPU seconds of Revised IP and Revised IPLP",
        records,
        f"HiGHS solves the big-M models, with a time limit of {highs_time_limit:g} s for each. "
        "Where it was stopped, its time is a lower bound. The paper used LINGO 10 on another "
        "machine.",
    )


def _build_difference_record(study: DatasetStudy, baseline: str, statistic: str) -> dict[str, Cell]:
    differences = study.compute_differences(baseline, statistic)
    published = study.get_published_range(baseline, statistic)
    return {
        "Data": study.title,
        "Models": len(differences),
        "Baseline": BASELINES[baseline],
        "Sample": STATISTICS[statistic],
        "Minimum": round(min(differences), 2),
        "Maximum": round(max(differences), 2),
        "Baseline better": sum(difference < 0 for difference in differences),
        "Paper minimum": published.minimum if published else None,
        "Paper maximum": published.maximum if published else None,
        "Paper baseline better": published.negative_count if published else None,
    }


def _build_time_record(study: DatasetStudy, solver: str) -> dict[str, Cell]:
    times = study.times[solver]
    return {
        "Data": study.title,
        "Solver": solver,
        "Models": len(study.training.models),
        "IP": round(times.ip.seconds, 3),
        "IPLP": round(times.iplp.seconds, 3),
        "Ratio": round(times.ratio, 1),
        "IP stopped": times.ip.stopped_count,
        "IPLP stopped": times.iplp.stopped_count,
        "IP above minimum": times.ip.suboptimal_count,
        "IPLP above minimum": times.iplp.suboptimal_count,
    }
