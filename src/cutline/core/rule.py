"""Discriminant functions.

A rule for two classes has one score per observation, and a positive score predicts the second
class. A rule for more classes has one score per class, and the largest predicts.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cutline.core.arrays import ClassIndices, Floats, Ints
from cutline.core.scorecard import ScorecardRule

DISTANCE_BLOCK_ROWS = 256  # rows whose deviations from all class means stay in the cache


@dataclass(frozen=True, slots=True, eq=False)
class LinearRule:
    """The linear discriminant function ``f(x) = coef @ x + intercept``.

    Parameters
    ----------
    coef : ndarray of shape (n_features,)
        Coefficients, in the original units of the features.
    intercept : float
        Constant term.

    Examples
    --------
    >>> rule = LinearRule(np.array([2.0, -1.0]), 0.5)
    >>> rule.scores(np.array([[1.0, 1.0], [0.0, 3.0]]))
    array([ 1.5, -2.5])
    """

    coef: Floats
    intercept: float

    @property
    def is_constant(self) -> bool:
        """Whether every coefficient is zero, so that all observations get the same score."""
        return not self.coef.any()

    def scores(self, X: Floats) -> Floats:
        """Evaluate the function.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            A positive score predicts the second class.
        """
        return X @ self.coef + self.intercept

    def compute_magnitudes(self, X: Floats) -> Floats:
        """Return each score's sum of absolute terms, which scales its rounding error."""
        return np.abs(X) @ np.abs(self.coef) + abs(self.intercept)


@dataclass(frozen=True, slots=True, eq=False)
class QuadraticRule:
    """The quadratic discriminant function ``f(x) = (D0(x) - D1(x)) / 2 + constant``.

    ``Dk(x) = |(x - means[k]) @ whiteners[k]|^2`` is the squared Mahalanobis distance to class k.

    Parameters
    ----------
    means : ndarray of shape (2, n_features)
        Class means.
    whiteners : ndarray of shape (2, n_features, n_components)
        For each class, a matrix W such that ``W @ W.T`` is its inverse covariance.
    constant : float
        The log ratio of the priors and the covariance determinants.

    Examples
    --------
    >>> rule = QuadraticRule(np.array([[0.0], [2.0]]), np.ones((2, 1, 1)), 0.0)
    >>> rule.scores(np.array([[0.0], [3.0]]))
    array([-2.,  4.])
    """

    means: Floats
    whiteners: Floats
    constant: float

    def scores(self, X: Floats) -> Floats:
        """Evaluate the function.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            A positive score predicts the second class.
        """
        difference = self._compute_distances(X, 0) - self._compute_distances(X, 1)
        return difference / 2 + self.constant

    def compute_magnitudes(self, X: Floats) -> Floats:
        """Return each score's sum of absolute terms, which scales its rounding error."""
        total = self._compute_distances(X, 0) + self._compute_distances(X, 1)
        return total / 2 + abs(self.constant)

    def _compute_distances(self, X: Floats, class_index: int) -> Floats:
        whitened = (X - self.means[class_index]) @ self.whiteners[class_index]
        return np.einsum("ij,ij->i", whitened, whitened)


@dataclass(frozen=True, slots=True, eq=False)
class MulticlassLinearRule:
    """One linear function ``fk(x) = coef[k] @ x + intercept[k]`` for each class k.

    Parameters
    ----------
    coef : ndarray of shape (n_classes, n_features)
        Coefficients, in the original units of the features.
    intercept : ndarray of shape (n_classes,)
        Constant terms.

    Examples
    --------
    >>> rule = MulticlassLinearRule(np.array([[-1.0], [0.0], [1.0]]), np.array([0.0, 1.0, 0.0]))
    >>> rule.scores(np.array([[2.0]]))
    array([[-2.,  1.,  2.]])
    """

    coef: Floats
    intercept: Floats

    @property
    def is_constant(self) -> bool:
        """Whether every coefficient is zero, so that all observations get the same scores."""
        return not self.coef.any()

    def scores(self, X: Floats) -> Floats:
        """Evaluate the functions.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The largest score predicts the class.
        """
        scores = self.coef @ X.T  # by class, so that reductions over the classes are vectorized
        scores += self.intercept[:, None]
        return scores.T

    def compute_magnitudes(self, X: Floats) -> Floats:
        """Return each score's sum of absolute terms, which scales its rounding error."""
        return MulticlassLinearRule(np.abs(self.coef), np.abs(self.intercept)).scores(np.abs(X))


@dataclass(frozen=True, slots=True, eq=False)
class MulticlassQuadraticRule:
    """One quadratic function ``fk(x) = constants[k] - Dk(x) / 2`` for each class k.

    Parameters
    ----------
    means : ndarray of shape (n_classes, n_features)
        Class means.
    whiteners : ndarray of shape (n_classes, n_features, n_components)
        They define the squared Mahalanobis distances ``Dk``, as in `QuadraticRule`.
    constants : ndarray of shape (n_classes,)
        The log of each class's prior and cost, minus half that of its covariance determinant.

    Examples
    --------
    >>> means = np.array([[0.0], [2.0], [4.0]])
    >>> MulticlassQuadraticRule(means, np.ones((3, 1, 1)), np.zeros(3)).scores(np.array([[3.0]]))
    array([[-4.5, -0.5, -0.5]])
    """

    means: Floats
    whiteners: Floats
    constants: Floats

    def scores(self, X: Floats) -> Floats:
        """Evaluate the functions.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The largest score predicts the class.
        """
        scores = self._compute_distances(X)
        scores *= -0.5
        scores += self.constants
        return scores

    def compute_magnitudes(self, X: Floats) -> Floats:
        """Return each score's sum of absolute terms, which scales its rounding error."""
        return np.abs(self.constants) + self._compute_distances(X) / 2

    def _compute_distances(self, X: Floats) -> Floats:
        """Whiten for all classes by one matrix product, about a center close to most of them."""
        class_count, feature_count, axis_count = self.whiteners.shape
        center = np.sort(self.means, axis=0)[class_count // 2]
        offsets = (center - self.means)[:, None] @ self.whiteners
        transform = np.hstack([self.whiteners, offsets]).mT.reshape(-1, feature_count + 1)
        distances = np.empty((class_count, len(X)))
        buffer = np.ones((feature_count + 1, min(len(X), DISTANCE_BLOCK_ROWS)))
        for start in range(0, len(X), DISTANCE_BLOCK_ROWS):
            rows = slice(start, start + DISTANCE_BLOCK_ROWS)
            augmented = buffer[:, : len(X) - start]
            np.subtract(X[rows].T, center[:, None], out=augmented[:-1])
            whitened = (transform @ augmented).reshape(class_count, axis_count, -1)
            np.einsum("kar,kar->kr", whitened, whitened, out=distances[:, rows])
        return distances.T


@dataclass(frozen=True, slots=True, eq=False)
class PairwiseRule:
    """One linear rule for each pair of classes. The class with the most votes is predicted.

    Parameters
    ----------
    coef : ndarray of shape (n_pairs, n_features)
        Coefficients for the pairs (0, 1), (0, 2), ..., (1, 2), .... A positive score is a vote
        for the second class of the pair, and any other score for the first.
    intercept : ndarray of shape (n_pairs,)
        Constant terms.
    priority : ndarray of shape (n_classes,)
        A permutation of 0 to n_classes - 1. Of classes with equal votes, the one with the
        highest priority is predicted.

    Examples
    --------
    >>> rule = PairwiseRule(np.ones((3, 1)), np.array([-1.0, -2.0, -3.0]), np.array([2, 1, 0]))
    >>> rule.scores(np.array([[2.5]])).argmax(axis=1)
    array([1])
    """

    coef: Floats
    intercept: Floats
    priority: Ints

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The two class indices of each row of `coef`."""
        return list_class_pairs(len(self.priority))

    @property
    def pair_rules(self) -> list[LinearRule]:
        """The rule of each of `pairs`."""
        return list(map(LinearRule, self.coef, self.intercept.tolist(), strict=True))

    @property
    def tie_breakers(self) -> Floats:
        """The fraction of a vote, below one half, that each class gets for its priority."""
        return self.priority / (2 * len(self.priority))

    def scores(self, X: Floats) -> Floats:
        """Count each class's votes, and add its entry of `tie_breakers`.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The largest score predicts the class.
        """
        votes = np.zeros((len(self.priority), len(X)))
        for (first, second), rule in zip(self.pairs, self.pair_rules, strict=True):
            is_second = rule.scores(X) > 0
            votes[first] += ~is_second
            votes[second] += is_second
        return votes.T + self.tie_breakers


BinaryRule = LinearRule | QuadraticRule | ScorecardRule
MulticlassRule = MulticlassLinearRule | MulticlassQuadraticRule | PairwiseRule
Rule = BinaryRule | MulticlassRule


def list_class_pairs(class_count: int) -> list[tuple[int, int]]:
    return list(combinations(range(class_count), 2))


def find_predicted_classes(scores: Floats) -> ClassIndices:
    """Return the class index that each row of a rule's `scores` predicts; in a tie, the lowest."""
    if scores.ndim == 1:
        return (scores > 0).view(np.int8)
    # Scores are stored by class, where these reductions are several times faster than argmax.
    class_count = scores.shape[1]
    is_largest = ~(scores < scores.max(axis=1, keepdims=True))
    return class_count - (is_largest * np.arange(class_count, 0, -1, dtype=np.int32)).max(axis=1)
