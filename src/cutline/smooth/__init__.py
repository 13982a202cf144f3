"""The smoothed, regularized 0-1 loss, tuned by inner cross-validation."""
