"""The canonical and classification functions of Fisher's rule, as SPSS, SAS and R report them."""

from typing import Any, NamedTuple

import numpy as np

from cutline.classical.inference.distributions import compute_chi_square_p_value, compute_f_p_value
from cutline.classical.inference.univariate import GroupStatistics, compute_sums_of_squares
from cutline.core.arrays import Floats
from cutline.core.statistics.canonical import compute_canonical_axes, compute_score_covariances
from cutline.core.statistics.pooling import PooledModel


class CanonicalFunctions(NamedTuple):
    """The first axis of each field is the function. An excluded feature has coefficient 0.

    The tests are sequential: each is of its function together with all later ones.
    """

    eigenvalue: Floats
    variance_fraction: Floats
    canonical_correlation: Floats
    wilks_lambda: Floats
    df: Floats
    chi_square: Floats  # Bartlett's approximation
    chi_square_p: Floats
    F: Floats  # Rao's approximation
    df2: Floats
    F_p: Floats
    raw: Floats  # scores have within-class variance 1, and increase toward the last class
    constant: Floats  # centers the scores at the prior-weighted mean
    centroids: Floats
    standardised: Floats
    structure: Floats  # within-class correlations with the score; NaN for a constant feature
    structure_total: Floats
    mahalanobis_d2: Floats  # the function's part of the distance from the first class to the last

    def get_first_function(self) -> CanonicalFunctions:
        """Return the fields without their first axis, which has length 1 for two classes."""
        fields: list[Any] = [values[0] if values.ndim > 1 else values.item(0) for values in self]
        return CanonicalFunctions(*fields)


class ClassificationFunctions(NamedTuple):
    """One linear function per class. The largest identifies the most probable class."""

    coef: Floats  # shape (n_classes, n_features)
    constants: Floats


class ClassDistances(NamedTuple):
    """Hotelling's test of equal means for each pair, with arrays of class by class."""

    mahalanobis_d2: Floats
    F: Floats
    df: int
    df2: float
    p: Floats


def compute_canonical_functions(
    groups: GroupStatistics, model: PooledModel, priors: Floats
) -> CanonicalFunctions:
    """Compute the functions and their tests from a `model` that is not regularized."""
    axes = compute_canonical_axes(model, priors)
    eigenvalues = axes.eigenvalues
    size = float(groups.sizes.sum())
    class_count = len(groups.sizes)
    rank = model.whitener.shape[1]
    removed_counts = np.arange(len(eigenvalues))
    log_inverse_lambda = np.log1p(eigenvalues[::-1]).cumsum()[::-1]
    df = (rank - removed_counts) * (class_count - 1 - removed_counts)
    effective_size = size - 1 - (rank + class_count) / 2
    chi_square = effective_size * log_inverse_lambda
    F, df2 = compute_rao_f(
        log_inverse_lambda, rank - removed_counts, class_count - 1 - removed_counts, effective_size
    )

    within, between = compute_sums_of_squares(groups)
    within[within + between == 0] = np.nan
    pooled_std = np.sqrt(within / (size - class_count))
    structure = compute_score_covariances(axes, model) / pooled_std
    return CanonicalFunctions(
        eigenvalue=eigenvalues,
        variance_fraction=axes.variance_fractions,
        canonical_correlation=np.sqrt(eigenvalues / (1 + eigenvalues)),
        wilks_lambda=np.exp(-log_inverse_lambda),
        df=df,
        chi_square=chi_square,
        chi_square_p=np.array(list(map(compute_chi_square_p_value, chi_square, df, strict=True))),
        F=F,
        df2=df2,
        F_p=compute_f_p_value(F, df, df2),
        raw=axes.coef,
        constant=-axes.coef @ axes.center,
        centroids=axes.centroids,
        standardised=axes.coef * np.nan_to_num(pooled_std),
        structure=structure,
        structure_total=structure * np.sqrt(np.outer(1 + eigenvalues, within / (within + between))),
        mahalanobis_d2=(axes.centroids[:, -1] - axes.centroids[:, 0]) ** 2,
    )


def compute_rao_f(
    log_inverse_lambda: Any, rank: Any, hypothesis_df: Any, effective_size: Any
) -> tuple[Floats, Floats]:
    """Return Rao's F for Wilks' lambda, and its denominator degrees of freedom.

    F is exact if `rank` or `hypothesis_df` is at most 2. `effective_size` is Bartlett's factor
    n - 1 - (n_features + n_classes) / 2. The arguments are numbers or arrays of one shape.
    """
    df = rank * hypothesis_df
    denominator = rank**2 + hypothesis_df**2 - 5
    exponent = np.sqrt(np.where(denominator > 0, (df**2 - 4) / np.maximum(denominator, 1), 1))
    df2 = effective_size * exponent - df / 2 + 1
    return np.expm1(log_inverse_lambda / exponent) * df2 / df, df2


def compute_classification_functions(model: PooledModel, priors: Floats) -> ClassificationFunctions:
    whitened_means = model.means @ model.whitener
    constants = np.log(priors) - np.vecdot(whitened_means, whitened_means) / 2
    return ClassificationFunctions(whitened_means @ model.whitener.T, constants)


def compute_class_distance_tests(model: PooledModel) -> ClassDistances:
    """Test each pair of means with the pooled covariance of all classes."""
    squared_distances = compute_mean_distances(model)
    rank = model.whitener.shape[1]
    within_df = float(model.sizes.sum() - len(model.sizes))
    df2 = within_df - rank + 1
    pair_sizes = 1 / np.add.outer(1 / model.sizes, 1 / model.sizes)
    F = squared_distances * pair_sizes * df2 / (rank * within_df)
    return ClassDistances(squared_distances, F, rank, df2, compute_f_p_value(F, rank, df2))


def compute_mean_distances(model: PooledModel) -> Floats:
    """Return the squared Mahalanobis distance between each two class means."""
    whitened_means = (model.means - model.means[0]) @ model.whitener
    return np.array([np.square(whitened_means - mean).sum(axis=1) for mean in whitened_means])
