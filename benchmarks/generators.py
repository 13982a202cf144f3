"""Seeded synthetic tables. Labels are 0 and 1."""

import numpy as np

SURVEY_NOISE = 1.55  # gives the best rule an error rate of about 30 %
COLUMN_TYPES = ("continuous", "skewed", "zero_inflated", "count", "binary", "factor")
LATENT_CORRELATION = 0.2


def generate_gaussians(row_count: int, column_count: int, distance: float = 2.0, seed: int = 0):
    """Return (X, y): two equal classes of unit variance, with means `distance` apart."""
    y = np.arange(row_count) % 2
    noise = np.random.default_rng(seed).normal(size=(row_count, column_count))
    return noise + y[:, None] * distance / np.sqrt(column_count), y


def generate_survey(row_count: int, level_counts: tuple[int, ...], seed: int):
    """Return the discretized answers, their latent traits, and the labels.

    `level_counts` has each column's number of values, or 0 for a continuous column.
    """
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(row_count, len(level_counts)))
    answers = traits.copy()
    for column in np.flatnonzero(level_counts):
        thresholds = np.linspace(-1.5, 1.5, level_counts[column] + 1)[1:-1] + rng.uniform(-0.5, 0.8)
        answers[:, column] = np.digitize(traits[:, column], thresholds)
    return answers, traits, (_draw_risk(traits, SURVEY_NOISE, rng) > 0).astype(int)


def generate_mixed_table(
    row_count: int,
    column_types: tuple[str, ...] = COLUMN_TYPES,
    seed: int = 0,
    *,
    noise: float = 1.0,
    positive_fraction: float = 0.35,
):
    """Return (X, y) with the skew, zeros, counts and factors of real tables.

    Each of `column_types`, from `COLUMN_TYPES`, transforms one of several correlated Gaussians. A
    factor has 3 to 5 levels and is dummy-coded; every other type gives one column. The labels
    threshold a linear function of the Gaussians, plus `noise` times a standard Gaussian.
    """
    rng = np.random.default_rng(seed)
    common = np.sqrt(LATENT_CORRELATION) * rng.normal(size=(row_count, 1))
    specific = np.sqrt(1 - LATENT_CORRELATION) * rng.normal(size=(row_count, len(column_types)))
    latent = common + specific
    columns = [
        _transform_latent(values, column_type, rng)
        for values, column_type in zip(latent.T, column_types, strict=True)
    ]
    risk = _draw_risk(latent, noise, rng)
    y = (risk > np.quantile(risk, 1 - positive_fraction)).astype(int)
    return np.column_stack(columns).astype(float), y


def _draw_risk(latent, noise, rng):
    row_count, column_count = latent.shape
    effects = rng.uniform(0.5, 1.5, column_count) * rng.choice([-1, 1], column_count)
    return latent @ effects / np.linalg.norm(effects) + noise * rng.normal(size=row_count)


def _transform_latent(values, column_type, rng):
    match column_type:
        case "continuous":  # a measurement with one decimal
            return np.round(50 + 10 * values, 1)
        case "skewed":  # an amount of money
            return np.round(1000 * np.exp(rng.uniform(0.7, 1.8) * values), 2)
        case "zero_inflated":  # an amount that is 0 in 40 to 90 % of the rows
            is_nonzero = values > np.quantile(values, rng.uniform(0.4, 0.9))
            return np.where(is_nonzero, np.round(100 * np.exp(1.5 * values)), 0)
        case "count":
            return rng.poisson(rng.uniform(0.2, 2) * np.exp(0.8 * values))
        case "binary":  # an indicator that is 1 in 2 to 50 % of the rows
            return values > np.quantile(values, rng.uniform(0.5, 0.98))
        case "factor":
            level_count = rng.integers(3, 6)
            cumulative_fractions = rng.dirichlet(np.full(level_count, 2.0)).cumsum()[:-1]
            levels = np.digitize(values, np.quantile(values, cumulative_fractions))
            return levels[:, None] == np.delete(np.arange(level_count), rng.integers(level_count))
    raise ValueError(f"column_type is {column_type!r}; choose from {', '.join(COLUMN_TYPES)}.")
