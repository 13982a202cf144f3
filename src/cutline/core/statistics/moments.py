"""Weighted class means and scatter matrices.

Functions on arrays also accept a batch of samples along leading axes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, ClassIndices, Floats, Ints
from cutline.core.sample import Sample
from cutline.core.statistics.tolerances import INPUT_RTOL

BLOCK_ROWS = 2048  # rows per block, so that no step copies a large matrix
# Above this n_rows * n_columns^2, arithmetic costs more than the overhead of NumPy calls.
BLOCKWISE_WORK_THRESHOLD = 50_000
# Enough rows for a provisional mean that one outlier cannot move far.
PROVISIONAL_MEAN_ROWS = 512
# Broadcasting over shorter rows is slower than subtracting a tiled array.
MIN_BROADCAST_COLUMNS = 64
# A downdate that leaves a smaller fraction of a sum loses digits to cancellation.
MIN_DOWNDATE_FRACTION = 0.5

# Weights with a sum up to this are proportions: they sum to 1, or to 1 in each class.
MAX_PROPORTION_SUM = 2.0
# Weights with a sum from this are frequencies, and leave degrees of freedom for a covariance.
MIN_FREQUENCY_SUM = 4.0
# A weight below this fraction of the largest counts as only part of an observation.
NEGLIGIBLE_WEIGHT_FRACTION = 1e-9

_BINARY_CLASS_INDICES = np.array([[0], [1]], np.int8)


class ClassMoments(NamedTuple):
    sizes: Floats  # total weight, shape (n_classes,)
    means: Floats  # shape (n_classes, n_columns)
    scatters: Floats  # sums of products about the class mean, (n_classes, n_columns, n_columns)

    @property
    def pooled_covariance(self) -> Floats:
        """The within-class covariance, with divisor n - n_classes."""
        degrees_of_freedom = self.sizes.sum(axis=-1) - self.sizes.shape[-1]
        divisor = np.maximum(degrees_of_freedom, INPUT_RTOL)
        return self.scatters.sum(axis=-3) / divisor[..., None, None]

    @property
    def class_covariances(self) -> Floats:
        """The covariance of each class, with divisor n - 1."""
        return self.scatters / np.maximum(self.sizes - 1, INPUT_RTOL)[..., None, None]

    @property
    def total_variances(self) -> Floats:
        """The variance of each column about the grand mean. Not defined for a batch."""
        total_size = self.sizes.sum()
        offsets = self.means - self.means[0]
        offsets -= self.sizes @ offsets / total_size
        within_classes = self.scatters.sum(axis=0).diagonal()
        return (within_classes + self.sizes @ offsets**2) / (total_size - 1)

    def take_columns(self, columns: Ints) -> ClassMoments:
        scatters = self.scatters[:, columns[:, None], columns]
        return ClassMoments(self.sizes, self.means[:, columns], scatters)

    def remove_rows(self, removed: Sample) -> ClassMoments | None:
        """Return the moments without the `removed` rows, or None if that would lose digits."""
        class_weights = build_class_masks(removed.class_indices, len(self.sizes)) * removed.weight
        sizes = self.sizes - class_weights.sum(axis=1)
        if (sizes < MIN_DOWNDATE_FRACTION * self.sizes).any():
            return None
        deviations = removed.X - self.means[:, None]
        deviation_sums = np.vecmat(class_weights, deviations)
        mean_shifts = deviation_sums / sizes[:, None]
        removed_scatters = (class_weights[:, None] * deviations.mT) @ deviations
        removed_scatters += mean_shifts[..., None] * deviation_sums[:, None]
        scatters = self.scatters - removed_scatters
        min_diagonals = MIN_DOWNDATE_FRACTION * self.scatters.diagonal(axis1=1, axis2=2)
        if (scatters.diagonal(axis1=1, axis2=2) < min_diagonals).any():
            return None
        return ClassMoments(sizes, self.means - mean_shifts, scatters)


class _ProvisionalSums(NamedTuple):
    """Sums about provisional means. Correcting these loses no digits to a distant origin."""

    sizes: Floats
    means: Floats
    deviation_sums: Floats
    deviation_products: Floats


def to_frequency_weights(weight: Floats) -> Floats:
    """Return `weight` as frequencies, by a scaling that is continuous in `weight`.

    Proportions are scaled to mean 1 and frequencies are returned unchanged. Between
    `MAX_PROPORTION_SUM` and `MIN_FREQUENCY_SUM`, the scaled sum is interpolated linearly.
    """
    weight_sum = weight.sum()
    if weight_sum >= MIN_FREQUENCY_SUM:
        return weight
    observation_count = np.minimum(weight / weight.max() / NEGLIGIBLE_WEIGHT_FRACTION, 1).sum()
    fraction = (MIN_FREQUENCY_SUM - weight_sum) / (MIN_FREQUENCY_SUM - MAX_PROPORTION_SUM)
    scaled_sum = observation_count * min(fraction, 1)
    return weight / weight_sum * scaled_sum if scaled_sum > weight_sum else weight


def build_class_masks(class_indices: ClassIndices, class_count: int | None = None) -> Bools:
    """Return class membership, of shape (n_classes, n_rows).

    `class_count` is needed only if the last of more than two classes can have no rows.
    """
    if class_indices.itemsize == 1:  # a mask, or its view in a sample of two classes
        return class_indices == _BINARY_CLASS_INDICES
    return class_indices == np.arange(class_count or class_indices.max() + 1)[:, None]


def compute_class_sizes(class_indices: ClassIndices, weight: Floats) -> Floats:
    if class_indices.itemsize > 1:  # with many classes, their masks are large
        return np.asarray(np.bincount(class_indices, weight), np.float64)
    return build_class_masks(class_indices) @ weight


def compute_class_means(X: Floats, class_indices: ClassIndices, weight: Floats) -> Floats:
    class_weights = build_class_masks(class_indices) * weight
    return class_weights @ X / class_weights.sum(axis=1, keepdims=True)


def compute_class_moments(X: Floats, class_indices: ClassIndices, weight: Floats) -> ClassMoments:
    """Compute the moments of each class. The samples of a batch share `class_indices`."""
    class_masks = build_class_masks(class_indices)
    if X.ndim == 2 and X.size * X.shape[1] > BLOCKWISE_WORK_THRESHOLD:
        sums = _sum_classes_blockwise(X, class_masks, weight)
    else:
        sums = _sum_classes_at_once(X, class_masks, weight)
    mean_shifts = sums.deviation_sums / sums.sizes[..., None]
    corrections = mean_shifts[..., None] * sums.deviation_sums[..., None, :]
    return ClassMoments(sums.sizes, sums.means + mean_shifts, sums.deviation_products - corrections)


def _sum_classes_at_once(X: Floats, class_masks: Bools, weight: Floats) -> _ProvisionalSums:
    class_weights = class_masks * weight[..., None, :]
    sizes = class_weights.sum(axis=-1)
    means = class_weights @ X / sizes[..., None]
    deviations = X - class_masks.T @ means
    weighted_deviations = class_weights[..., None, :] * deviations.mT[..., None, :, :]
    products = weighted_deviations @ deviations[..., None, :, :]
    return _ProvisionalSums(sizes, means, class_weights @ deviations, products)


def _sum_classes_blockwise(X: Floats, class_masks: Bools, weight: Floats) -> _ProvisionalSums:
    class_sums = [_sum_rows(X, weight, (mask & (weight > 0)).nonzero()[0]) for mask in class_masks]
    return _ProvisionalSums(*map(np.array, zip(*class_sums, strict=True)))


def _sum_rows(X: Floats, weight: Floats, rows: Ints) -> _ProvisionalSums:
    row_weights = weight[rows]
    is_weighted = not (row_weights == 1).all()
    subsample = slice(None, None, 1 + len(rows) // PROVISIONAL_MEAN_ROWS)
    mean = row_weights[subsample] @ X[rows[subsample]] / row_weights[subsample].sum()
    deviation_sum = np.zeros(len(mean))
    products = np.zeros((len(mean), len(mean)))
    for block, deviations in _iterate_deviations(X, rows, mean):
        deviation_sum += row_weights[block] @ deviations
        if is_weighted:
            deviations *= np.sqrt(row_weights[block, None])
        products += deviations.T @ deviations
    return _ProvisionalSums(np.asarray(row_weights.sum()), mean, deviation_sum, products)


def compute_class_distances(
    X: Floats, class_indices: ClassIndices, means: Floats, whiteners: Floats
) -> Floats:
    """Return the squared Mahalanobis distance of each row from the mean of its class."""
    distances = np.empty(X.shape[:-1])
    for class_index, mask in enumerate(build_class_masks(class_indices)):
        rows = mask.nonzero()[0]
        for block, deviations in _iterate_deviations(X, rows, means[..., class_index, :]):
            whitened = deviations @ whiteners[..., class_index, :, :]
            distances[..., rows[block]] = np.einsum("...k,...k", whitened, whitened)
    return distances


def compute_mean_and_std(X: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean and standard deviation (divisor n) of each column."""
    proportions = weight / weight.sum()
    provisional_mean = proportions @ X
    rows = (weight > 0).nonzero()[0]
    row_proportions = proportions[rows]
    mean_shift = np.zeros(X.shape[1])
    mean_square = np.zeros(X.shape[1])
    for block, deviations in _iterate_deviations(X, rows, provisional_mean):
        mean_shift += row_proportions[block] @ deviations
        mean_square += row_proportions[block] @ np.square(deviations, out=deviations)
    return provisional_mean + mean_shift, np.sqrt(np.maximum(mean_square - mean_shift**2, 0))


def split_row_blocks(row_count: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, row_count, BLOCK_ROWS)]


def _iterate_deviations(X: Floats, rows: Ints, center: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield each block of `rows` as a slice, with a new array of X[rows[block]] - center."""
    tile_rows = min(len(rows), BLOCK_ROWS) if X.shape[-1] < MIN_BROADCAST_COLUMNS else 1
    tiled_center = center[..., None, :].repeat(tile_rows, axis=-2)
    for block in split_row_blocks(len(rows)):
        deviations = X.take(rows[block], axis=-2)
        deviations -= tiled_center[..., : deviations.shape[-2], :]
        yield block, deviations
