"""The last step of both robust rules: Fisher's rule on the rows within a distance cutoff."""

from dataclasses import replace
from functools import lru_cache

from cutline.classical.fisher import build_fisher_fit
from cutline.core.arrays import Floats
from cutline.core.errors import FitError
from cutline.core.fit import Fit
from cutline.core.notes import Note
from cutline.core.sample import Sample
from cutline.core.statistics.moments import BLOCK_ROWS, ClassMoments, compute_class_sizes
from cutline.core.statistics.pooling import estimate_pooled_model
from cutline.core.statistics.priors import Priors, resolve_priors
from cutline.core.validation import check_positive

CUTOFF_PROBABILITY = 0.975  # the conventional chi-square quantile for flagging outliers


@lru_cache
def compute_chi_square_quantile(probability: float, degrees_of_freedom: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(max(degrees_of_freedom, 1), 1 - probability))


def compute_default_cutoff(column_count: int) -> float:
    return compute_chi_square_quantile(CUTOFF_PROBABILITY, column_count)


def resolve_cutoff(cutoff: float | None, column_count: int) -> float:
    if cutoff is None:
        return compute_default_cutoff(column_count)
    return check_positive("cutoff", cutoff)


def trim_sample(sample: Sample, distances: Floats, cutoff: float) -> Sample:
    """Return `sample` with weight 0 for the rows whose `distances` exceed `cutoff`."""
    weight = sample.weight.copy()
    weight[distances > cutoff] = 0
    sizes = compute_class_sizes(sample.class_indices, weight)
    for label, size in zip(sample.classes, sizes, strict=True):
        if size == 0:
            raise FitError(f"A cutoff of {cutoff:g} excludes every observation of class {label!r}.")
    return replace(sample, weight=weight)


def fit_trimmed_fisher(
    sample: Sample,
    priors: Priors,
    distances: Floats,
    cutoff: float,
    notes: tuple[Note, ...],
    moments: ClassMoments | None = None,
) -> Fit:
    """Fit Fisher's rule without the outliers. Default `priors` are the untrimmed class sizes.

    `moments` of the whole sample, if given, avoid a second pass over a large sample.
    """
    trimmed = trim_sample(sample, distances, cutoff)
    outliers = (trimmed.weight != sample.weight).nonzero()[0]
    class_priors = resolve_priors(priors, compute_class_sizes(sample.class_indices, sample.weight))
    trimmed_moments = None
    if moments is not None and len(sample.X) > BLOCK_ROWS:
        trimmed_moments = moments.remove_rows(sample.take_rows(outliers))
    model = estimate_pooled_model(trimmed, trimmed_moments)
    if model.notes and len(outliers):
        untrimmed_notes = estimate_pooled_model(sample).notes
        qualified_notes = tuple(
            note if note in untrimmed_notes else _attribute_to_trimming(note)
            for note in model.notes
        )
        model = model._replace(notes=qualified_notes)
    fit = build_fisher_fit(model, class_priors, sample.costs)
    fit.details["cutoff"] = cutoff
    return replace(fit, notes=fit.notes + notes, set_aside=outliers, distances=distances)


def _attribute_to_trimming(note: Note) -> Note:
    return Note(note.code, f"Without the outliers: {note[0].lower()}{note[1:]}", note.severity)
