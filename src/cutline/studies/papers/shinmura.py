"""Shinmura (2014), "Improvement of CPU time of linear discriminant functions based on MNM"."""

from collections.abc import Sequence

from cutline.core.defaults import ALL_CORES
from cutline.core.errors import InputError
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.validation import check_integer, check_range, check_seed
from cutline.methods import MNM
from cutline.studies.execution.runner import (
    DirectoryPath,
    ExecutionOptions,
    ProgressCallback,
    ReplicateRunner,
)
from cutline.studies.fit_status import build_fit_status_notes
from cutline.studies.learners import make_learners
from cutline.studies.papers import shinmura_tables
from cutline.studies.papers.cpu_times import measure_cpu_times
from cutline.studies.papers.data import cpd_stand_in, paper_table
from cutline.studies.papers.reproduction import Reproduction
from cutline.studies.papers.shinmura_claims import evaluate_claims
from cutline.studies.papers.shinmura_tables import BASELINES, DatasetStudy
from cutline.studies.samples import reweight_sample
from cutline.studies.selection.all_subsets import BOTH_DIRECTIONS, SubsetOptions, SubsetStudy
from cutline.studies.selection.all_subsets_result import Subsets
from cutline.studies.selection.resamples import LARGE_RESAMPLE_SIZE
from cutline.studies.selection.shinmura_layout import REVISED_IPLP, SHINMURA_METHODS

DEFAULT_RESAMPLES = 100
DEFAULT_HIGHS_SECONDS = 2.0
MAX_HIGHS_SECONDS = 1e9
TABLE5_METHODS = (REVISED_IPLP, *BASELINES)
STAND_IN_NOTE = Note(
    "cpd_stand_in",
    "The CPD data are not public. The stand-in has their dimensions, 180 and 60 observations of 19 "
    "predictors, from the Wisconsin diagnostic breast cancer data. Its results say nothing about "
    "the paper's.",
)


def reproduce_shinmura(
    *,
    student: Sample | None = None,
    cpd: Sample | None = None,
    resamples: int = DEFAULT_RESAMPLES,
    highs_seconds: float = DEFAULT_HIGHS_SECONDS,
    seed: int = 0,
    n_jobs: int | None = ALL_CORES,
    scheduler: str | None = None,
    checkpoint: DirectoryPath | None = None,
    progress: ProgressCallback | None = None,
) -> Reproduction:
    """Repeat the tables of Shinmura (2014) and its comparison of CPU times.

    Parameters
    ----------
    student, cpd : Sample, optional
        The original data, as `read_dataset(...).sample`, with the columns in the paper's order.
        By default the student study is omitted, and `cpd_stand_in()` replaces the CPD data.
    resamples : int, default=100
        Bootstrap resamples for Table 5.
    highs_seconds : float, default=2
        Time limit of HiGHS for each big-M model; 0 omits the comparison of CPU times.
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
    >>> cutline.reproduce_shinmura(resamples=2, highs_seconds=0).paper
    'Shinmura (2014)'
    """
    check_integer("resamples", resamples, 2)
    check_range("highs_seconds", highs_seconds, 0, MAX_HIGHS_SECONDS)
    seed = check_seed(seed)
    runner = ReplicateRunner(ExecutionOptions(n_jobs, scheduler, checkpoint, progress))

    def fit_subsets(sample: Sample, methods: Sequence[str], options: SubsetOptions) -> Subsets:
        learners = make_learners(methods, {}, seed)
        return SubsetStudy(sample, learners, options, runner).compute_result()

    studies = []
    for name, sample in _load_samples(student, cpd).items():
        path = BOTH_DIRECTIONS if name == "cpd" else None
        training = fit_subsets(sample, SHINMURA_METHODS, SubsetOptions(path, seed=seed))
        resampling_options = SubsetOptions(path, resamples=resamples, seed=seed)
        resampled = fit_subsets(sample, (MNM, *TABLE5_METHODS), resampling_options)
        times = measure_cpu_times(sample, training, highs_seconds, runner) if highs_seconds else {}
        is_stand_in = name == "cpd" and cpd is None
        studies.append(DatasetStudy(name, is_stand_in, training, resampled, times))
    return _build_reproduction(studies, highs_seconds, seed)


def _load_samples(student: Sample | None, cpd: Sample | None) -> dict[str, Sample]:
    samples = {"banknote": paper_table("banknote"), "iris": paper_table("iris")}
    for name, sample in (("student", student), ("cpd", cpd)):
        if isinstance(sample, Sample):
            samples[name] = reweight_sample(sample, sample.weight)
        elif sample is not None:
            raise InputError(f"{name} must be a Sample, such as read_dataset(...).sample.")
    if cpd is None:
        samples["cpd"] = cpd_stand_in()
    return samples


def _build_reproduction(
    studies: list[DatasetStudy], highs_seconds: float, seed: int
) -> Reproduction:
    tables = {study.file_stem: shinmura_tables.build_counts_table(study) for study in studies}
    tables["table5"] = shinmura_tables.build_differences_table(studies)
    if highs_seconds:
        tables["cpu_times"] = shinmura_tables.build_times_table(studies, highs_seconds)
    return Reproduction(
        paper="Shinmura (2014)",
        claims=evaluate_claims(studies),
        tables=tables,
        details={"mean_errors": shinmura_tables.build_mean_errors_table(studies)},
        studies={study.file_stem: study for study in studies},
        notes=_build_notes(studies),
        seed=seed,
    )


def _build_notes(studies: list[DatasetStudy]) -> list[str]:
    notes: list[str] = [STAND_IN_NOTE for study in studies if study.is_stand_in]
    text = (
        f"The {studies[0].resampled.resamples:,} resamples and the {LARGE_RESAMPLE_SIZE:,} "
        "resampled observations are random, so results on them agree with the paper's only within "
        "sampling error. LP optima are not unique, so the LP column may differ too. Priors are "
        "proportional to the class sizes."
    )
    notes.append(Note("sampling_error", text))
    for study in studies:
        for result in (study.training, study.resampled):
            for note in build_fit_status_notes(*result.list_all_fit_statuses()):
                notes.append(Note(note.code, f"{study.title}: {note}"))
    return notes
