"""The canonical axes: the directions that best separate the class means, in order."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.statistics.pooling import PooledModel
from cutline.core.statistics.tolerances import INPUT_RTOL


class CanonicalAxes(NamedTuple):
    """There are min(n_classes - 1, rank) axes. One along which the means agree is all zeros."""

    eigenvalues: Floats  # between-class over within-class sum of squares, in descending order
    variance_fractions: Floats  # of the between-class variance
    coef: Floats  # shape (n_axes, n_features); scores have within-class variance 1
    center: Floats  # the prior-weighted mean, whose scores are 0
    centroids: Floats  # the scores of the class means, of shape (n_axes, n_classes)

    def resize_axes(self, axis_count: int) -> CanonicalAxes:
        """Return the first `axis_count` axes, with zeros for those that the rank does not allow."""
        selection = np.eye(axis_count, len(self.eigenvalues))
        return CanonicalAxes(
            eigenvalues=selection @ self.eigenvalues,
            variance_fractions=selection @ self.variance_fractions,
            coef=selection @ self.coef,
            center=self.center,
            centroids=selection @ self.centroids,
        )

    def compute_scores(self, X: Floats) -> Floats:
        return (X - self.center) @ self.coef.T


def compute_canonical_axes(model: PooledModel, priors: Floats) -> CanonicalAxes:
    """Classes are weighted by size, and each axis increases from the first class to the last."""
    size = model.sizes.sum()
    whitened_means = (model.means - model.means[0]) @ model.whitener
    offsets = whitened_means - model.sizes @ whitened_means / size
    weighted_offsets = np.sqrt(model.sizes / size)[:, None] * offsets
    _, singular_values, directions = np.linalg.svd(weighted_offsets, full_matrices=False)
    axis_count = len(model.sizes) - 1
    singular_values = singular_values[:axis_count]
    directions = directions[:axis_count]

    squared_magnitude = 1 + np.square(model.means).max(axis=0) @ np.square(model.whitener).sum(1)
    is_separating = singular_values > INPUT_RTOL * np.sqrt(squared_magnitude)
    signs = np.where(directions @ whitened_means[-1] < 0, -1, 1)
    directions = np.where(is_separating[:, None], signs[:, None] * directions, 0.0)
    within_df = max(size - len(model.sizes), INPUT_RTOL)
    eigenvalues = np.where(is_separating, singular_values**2 * size / within_df, 0.0)
    return CanonicalAxes(
        eigenvalues=eigenvalues,
        variance_fractions=eigenvalues / (eigenvalues.sum() or 1),
        coef=directions @ model.whitener.T,
        center=priors @ model.means,
        centroids=directions @ (whitened_means - priors @ whitened_means).T,
    )


def compute_score_covariances(axes: CanonicalAxes, model: PooledModel) -> Floats:
    """Return each score's within-class covariance with each feature, even an excluded one.

    An axis a satisfies W a = B a / eigenvalue, and the between-class scatter B needs only means.
    """
    weighted_centroids = model.sizes * (
        axes.centroids - (axes.centroids @ model.sizes / model.sizes.sum())[:, None]
    )
    between = weighted_centroids @ (model.means - model.means[0])
    within_df = model.sizes.sum() - len(model.sizes)
    return between / (within_df * np.where(axes.eigenvalues > 0, axes.eigenvalues, 1))[:, None]
