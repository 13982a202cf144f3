"""Wilks' lambda of subsets of predictors. With two classes, it is 1 - R² of the label."""

from typing import Any, NamedTuple

import numpy as np

from cutline.classical.inference.canonical import compute_rao_f
from cutline.classical.inference.distributions import compute_f_p_value
from cutline.core.arrays import Floats, Ints
from cutline.core.sample import FREQUENCY_WEIGHTS, Sample
from cutline.core.statistics.moments import build_class_masks, to_frequency_weights
from cutline.studies.samples import compute_effective_size
from cutline.studies.selection.predictors import Predictors, Subset, list_maximal_subsets

RANK_TOLERANCE = 1e-7  # a unit column with a smaller residual norm is linearly dependent
MIN_LAMBDA = RANK_TOLERANCE**2  # a smaller ratio or residual variance is rounding error


class PartialTest(NamedTuple):
    """The F test of added columns. The fields are numbers, or arrays for several additions."""

    F: Any
    df1: Any
    df2: Any
    p: Any


class LabelRegression:
    """Weighted least squares of orthonormal class contrasts on centered columns of norm 1.

    Wilks' lambda is the determinant of the contrasts' residual products.
    """

    def __init__(self, sample: Sample, predictors: Predictors) -> None:
        weight = to_frequency_weights(sample.weight)
        self.predictors = predictors
        self.row_count = len(sample.X)
        if sample.weight_type == FREQUENCY_WEIGHTS:
            self._sample_size = float(weight.sum())
        else:
            self._sample_size = compute_effective_size(weight)
        indicators = build_class_masks(sample.class_indices)[1:].T
        matrix = _standardize_columns(np.column_stack([sample.X, indicators]), weight)
        if len(matrix) > matrix.shape[1]:  # the R factor has the same inner products
            matrix = np.asarray(np.linalg.qr(matrix, mode="r"))
        self._columns, contrasts = np.hsplit(matrix, [sample.X.shape[1]])
        self._contrasts = np.linalg.qr(contrasts)[0]
        self._basis_cache: dict[Subset, Floats] = {}
        self._residual_subset: Subset = ()
        self._residuals = self._columns

    def compute_lambda(self, subset: Subset) -> float:
        return _compute_determinant(self._compute_residual_products(subset))

    def compute_r_squared(self, subset: Subset) -> float:
        return 1 - self.compute_lambda(subset)

    def compute_rank(self, subset: Subset) -> int:
        return self._get_basis(subset).shape[1]

    def evaluate_additions(self, subset: Subset, candidates: list[int]) -> tuple[Floats, Ints]:
        """Return lambda of `subset` with each of `candidates` added, and the rank that it adds."""
        blocks = [self.predictors.blocks[candidate] for candidate in candidates]
        products = self._compute_residual_products(subset)
        residuals = self._compute_residuals(subset)
        norms = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        first_columns = [block[0] for block in blocks]
        is_independent = norms[first_columns] > RANK_TOLERANCE
        projections = (self._contrasts.T @ residuals)[:, first_columns]
        projections /= np.where(is_independent, norms[first_columns], np.inf)
        lambdas = _update_determinant(products, projections, sign=-1)
        ranks = is_independent.astype(np.int64)
        for index, block in enumerate(blocks):
            if len(block) > 1:
                basis = _compute_basis(residuals[:, block])
                lambdas[index] = _compute_determinant(products - self._compute_explained(basis))
                ranks[index] = basis.shape[1]
        return lambdas, ranks

    def evaluate_removals(self, subset: Subset) -> tuple[Floats, Ints]:
        """Return lambda of `subset` without each of its predictors, and the rank that is lost."""
        blocks = [self.predictors.blocks[predictor] for predictor in subset]
        block_sizes = np.array(list(map(len, blocks)))
        rank = self.compute_rank(subset)
        if rank < block_sizes.sum():
            results = [
                (self.compute_lambda(reduced), rank - self.compute_rank(reduced))
                for reduced in list_maximal_subsets(subset)
            ]
            lambdas, ranks = map(np.array, zip(*results, strict=True))
            return lambdas, ranks
        # A block's rows of the pseudoinverse span the component that only this block explains.
        basis = self._get_basis(subset)
        products = self._compute_residual_products(subset)
        pseudoinverse = np.linalg.solve(basis.T @ self._columns[:, np.concatenate(blocks)], basis.T)
        if len(pseudoinverse) == len(blocks):
            projections = (pseudoinverse @ self._contrasts).T / np.linalg.norm(
                pseudoinverse, axis=1
            )
            return _update_determinant(products, projections, sign=1), block_sizes
        block_lambdas = [
            _compute_determinant(products + self._compute_explained(np.linalg.qr(rows.T)[0]))
            for rows in np.split(pseudoinverse, block_sizes[:-1].cumsum())
        ]
        return np.array(block_lambdas), block_sizes

    def test_additions(self, subset: Subset, candidates: list[int]) -> tuple[Floats, Floats]:
        """Return lambda and the p value of adding each of `candidates` to `subset`."""
        lambdas, ranks = self.evaluate_additions(subset, candidates)
        rank = self.compute_rank(subset)
        return lambdas, self._compute_partial_test(
            self.compute_lambda(subset), lambdas, rank, ranks
        ).p

    def test_removals(self, subset: Subset) -> tuple[Floats, Floats]:
        """Return lambda without each predictor of `subset`, and the p value of adding it back."""
        lambdas, ranks = self.evaluate_removals(subset)
        reduced_ranks = self.compute_rank(subset) - ranks
        test = self._compute_partial_test(
            lambdas, self.compute_lambda(subset), reduced_ranks, ranks
        )
        return lambdas, test.p

    def test_nested_subsets(self, reduced: Subset, full: Subset) -> PartialTest:
        """Return the partial F test of `full` against its subset `reduced`."""
        rank = self.compute_rank(reduced)
        added_rank = self.compute_rank(full) - rank
        lambdas = self.compute_lambda(reduced), self.compute_lambda(full)
        return PartialTest(
            *(value.item() for value in self._compute_partial_test(*lambdas, rank, added_rank))
        )

    def _compute_partial_test(
        self, reduced_lambda: Any, full_lambda: Any, reduced_rank: Any, added_rank: Any
    ) -> PartialTest:
        """Apply Rao's F to the ratio of the lambdas. Where no test exists, F is 0 and p is 1."""
        contrast_count = self._contrasts.shape[1]
        effective_size = self._sample_size - reduced_rank - (added_rank + contrast_count + 3) / 2
        error_df = self._sample_size - contrast_count - 1 - reduced_rank
        df1 = np.asarray(added_rank * contrast_count)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_ratio = np.maximum(np.log(reduced_lambda) - np.log(full_lambda), 0)
            F, df2 = compute_rao_f(
                log_ratio, np.asarray(added_rank), contrast_count, effective_size
            )
        is_defined = (df1 > 0) & (error_df > added_rank - 1) & (df2 > 0) & (reduced_lambda > 0)
        F = np.where(is_defined, F, 0.0)
        return PartialTest(F, df1, df2, np.where(is_defined, compute_f_p_value(F, df1, df2), 1.0))

    def _compute_residuals(self, subset: Subset) -> Floats:
        """Return each column's residual on `subset`, incrementally along a forward path."""
        if not set(self._residual_subset) <= set(subset):
            self._residual_subset = ()
            self._residuals = self._columns
        added_columns = self.predictors.get_columns(set(subset).difference(self._residual_subset))
        basis = _compute_basis(self._residuals[:, added_columns])
        self._residuals = self._residuals - basis @ (basis.T @ self._residuals)
        self._residual_subset = subset
        return self._residuals

    def _get_basis(self, subset: Subset) -> Floats:
        """The cache holds two entries, as each step of a path alternates between two subsets."""
        if subset not in self._basis_cache:
            self._basis_cache = dict(list(self._basis_cache.items())[-1:])
            columns = self._columns[:, self.predictors.get_columns(subset)]
            self._basis_cache[subset] = _compute_basis(columns)
        return self._basis_cache[subset]

    def _compute_explained(self, basis: Floats) -> Floats:
        """Return the products of the contrasts' projections on the orthonormal `basis`."""
        projections = basis.T @ self._contrasts
        return projections.T @ projections

    def _compute_residual_products(self, subset: Subset) -> Floats:
        explained = self._compute_explained(self._get_basis(subset))
        return np.eye(len(explained)) - explained


def _compute_determinant(products: Floats) -> float:
    eigenvalues = np.linalg.eigvalsh(products)
    return float(eigenvalues.prod()) if eigenvalues[0] > MIN_LAMBDA else 0.0


def _update_determinant(products: Floats, vectors: Floats, sign: int) -> Floats:
    """Return det(`products` + `sign` v v') for each column v of `vectors`, even if singular."""
    eigenvalues, eigenvectors = np.linalg.eigh(products)
    eigenvalues[eigenvalues <= MIN_LAMBDA] = 0
    cofactors = np.where(np.eye(len(eigenvalues), dtype=bool), 1, eigenvalues).prod(axis=1)
    determinants = eigenvalues.prod() + sign * cofactors @ np.square(eigenvectors.T @ vectors)
    return np.where(determinants > MIN_LAMBDA * cofactors.max(), determinants, 0.0)


def _standardize_columns(matrix: Floats, weight: Floats) -> Floats:
    """Center `matrix`, apply the row weights, and scale each column to norm 1, in place."""
    total_weight = weight.sum()
    matrix -= matrix[0].copy()  # a constant column becomes exactly zero
    matrix -= weight @ matrix / total_weight
    matrix *= np.sqrt(weight / total_weight)[:, None]
    norms = np.linalg.norm(matrix, axis=0)
    matrix /= np.where(norms > 0, norms, 1)
    return matrix


def _compute_basis(columns: Floats) -> Floats:
    """Return an orthonormal basis of the span of `columns`."""
    left_vectors, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    return left_vectors[:, singular_values > RANK_TOLERANCE]
