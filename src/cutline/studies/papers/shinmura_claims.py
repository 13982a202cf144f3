"""The claims of Shinmura (2014), each checked against a run."""

from collections.abc import Callable
from typing import NamedTuple

from cutline.methods import FISHER, LOGISTIC
from cutline.studies.papers.cpu_times import HIGHS, SolverTimes
from cutline.studies.papers.reproduction import Claim, combine_verdicts
from cutline.studies.papers.shinmura_tables import BASELINES, STATISTICS, DatasetStudy
from cutline.studies.selection.all_subsets_result import SubsetModel
from cutline.studies.selection.resamples import LARGE_RESAMPLE_SIZE
from cutline.studies.selection.shinmura_layout import REVISED_IPLP, REVISED_LP

MAX_LISTED_MISMATCHES = 5
SEPARATING_PAIR = {4, 6}  # predictor numbers in the bank note data
BASELINE_NAMES = {FISHER: "Fisher's linear discriminant", LOGISTIC: "logistic regression"}
SAMPLE_NAMES = {
    "m1": "the training observations",
    "m2": "the pooled resamples, which repeat the training observations",
    "out_of_bag": "out-of-bag observations",
}


class _ModelCount(NamedTuple):
    """How many models meet a condition. Only `description` includes a stand-in."""

    match_count: int
    model_count: int
    description: str


def evaluate_claims(studies: list[DatasetStudy]) -> list[Claim]:
    """The bank note study is first. A stand-in appears in the evidence, but decides no verdict."""
    claims = [_evaluate_minima(study) for study in studies if not study.is_stand_in]
    claims += [
        _evaluate_separability(studies[0]),
        _evaluate_monotonicity(studies),
        _evaluate_iplp_optimality(studies),
        _evaluate_lp_boundary(studies),
        _evaluate_large_resample(studies),
    ]
    if studies[0].times:
        claims.append(_evaluate_speed(studies))
    for baseline in BASELINES:
        claims += [_evaluate_baseline(studies, baseline, statistic) for statistic in STATISTICS]
    return claims


def _evaluate_minima(study: DatasetStudy) -> Claim:
    pairs = study.list_published_minima()
    mismatches = [
        f"({model.label}) has {model.errors:g}, not {published}"
        for model, published in pairs
        if model.errors != published
    ]
    summary = f"{len(pairs) - len(mismatches)} of {len(pairs)} published minima match"
    is_conclusive = pairs and all(model.optimal for model, _ in pairs)
    return Claim(
        f"The IP column of Table {study.published.table_number} ({study.title}) gives the minima.",
        not mismatches if is_conclusive else None,
        "; ".join([summary, *mismatches[:MAX_LISTED_MISMATCHES]]) + ".",
    )


def _evaluate_separability(banknotes: DatasetStudy) -> Claim:
    models = banknotes.training.models
    separating = {model.label for model in models if model.errors == 0}
    with_pair = {model.label for model in models if SEPARATING_PAIR.issubset(model.numbers)}
    return Claim(
        "The 16 bank note models that contain x4 and x6 make no error.",
        with_pair <= separating,
        f"{len(separating)} models make none, and {len(separating & with_pair)} of them contain "
        "both.",
    )


def _evaluate_monotonicity(studies: list[DatasetStudy]) -> Claim:
    increases = [
        larger.errors > smaller.errors
        for study in studies
        for smaller in study.training.models
        for larger in study.training.models
        if set(smaller.numbers) < set(larger.numbers) and larger.optimal
    ]
    return Claim(
        "The minimum never increases when a predictor is added.",
        not any(increases),
        f"It increases in {sum(increases)} of {len(increases):,} pairs of nested models.",
    )


def _evaluate_iplp_optimality(studies: list[DatasetStudy]) -> Claim:
    suboptimal = _count_models(
        studies, lambda model: model.fits[REVISED_IPLP].errors > model.errors
    )
    return Claim(
        "Revised IPLP always reaches the minimum.",
        suboptimal.match_count == 0,
        f"It exceeds the minimum in {suboptimal.description}.",
    )


def _evaluate_lp_boundary(studies: list[DatasetStudy]) -> Claim:
    affected = _count_models(studies, lambda model: bool(model.fits[REVISED_LP].on_plane))
    return Claim(
        "Revised LP leaves observations on the decision boundary, which a count of negative scores "
        "omits.",
        affected.match_count > 0,
        f"It does in {affected.description}.",
    )


def _evaluate_large_resample(studies: list[DatasetStudy]) -> Claim:
    def compute_excess_errors(model: SubsetModel) -> float:
        return model.fits[REVISED_IPLP].resample_errors - model.first_fit.resample_errors

    worse = _count_models(studies, lambda model: compute_excess_errors(model) > 0)
    better = _count_models(studies, lambda model: compute_excess_errors(model) < 0)
    return Claim(
        f"On the {LARGE_RESAMPLE_SIZE:,} resampled observations, Revised IPLP makes no more errors "
        "than Revised IP.",
        worse.match_count == 0,
        f"It makes more in {worse.description}, and fewer in {better.description}. The resample "
        "repeats the training observations, so the count shows only how often each misclassified "
        "observation was drawn.",
    )


def _evaluate_speed(studies: list[DatasetStudy]) -> Claim:
    ratios = [f"{study.title} {_format_time_ratio(study.times[HIGHS])}" for study in studies]
    verdicts = [
        _is_iplp_faster(study.times[HIGHS])
        for study in studies
        if not study.is_stand_in and study.name != "student"  # the paper excepts the student data
    ]
    return Claim(
        "As big-M models, Revised IPLP takes less CPU time than Revised IP.",
        combine_verdicts(verdicts),
        f"The paper's ratios are 15 to 100. On HiGHS: {', '.join(ratios)}.",
    )


def _is_iplp_faster(times: SolverTimes) -> bool | None:
    """Return None if the faster model was stopped, because its time is then a lower bound."""
    is_faster = times.ratio > 1
    faster_time = times.iplp if is_faster else times.ip
    return None if faster_time.stopped_count else is_faster


def _format_time_ratio(times: SolverTimes) -> str:
    if times.ip.stopped_count and times.iplp.stopped_count:
        return "unknown"
    if times.ip.stopped_count:
        return f"at least {times.ratio:.1f}"
    if times.iplp.stopped_count:
        return f"at most {times.ratio:.1f}"
    return f"{times.ratio:.1f}"


def _evaluate_baseline(studies: list[DatasetStudy], baseline: str, statistic: str) -> Claim:
    is_baseline_better = [
        [difference < 0 for difference in study.compute_differences(baseline, statistic)]
        for study in studies
    ]
    better = _count_matches(studies, is_baseline_better)
    return Claim(
        f"In most models, Revised IPLP does at least as well as {BASELINE_NAMES[baseline]} on "
        f"{SAMPLE_NAMES[statistic]}.",
        2 * better.match_count < better.model_count,
        f"{BASELINES[baseline]} is better in {better.description}.",
    )


def _count_models(
    studies: list[DatasetStudy], is_match: Callable[[SubsetModel], bool]
) -> _ModelCount:
    return _count_matches(
        studies, [list(map(is_match, study.training.models)) for study in studies]
    )


def _count_matches(studies: list[DatasetStudy], matches_by_study: list[list[bool]]) -> _ModelCount:
    descriptions = []
    decisive_matches = []
    for study, matches in zip(studies, matches_by_study, strict=True):
        descriptions.append(f"{sum(matches)} of {len(matches)} ({study.title})")
        if not study.is_stand_in:
            decisive_matches += matches
    return _ModelCount(sum(decisive_matches), len(decisive_matches), ", ".join(descriptions))
