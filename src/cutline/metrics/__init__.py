"""Performance of classifiers on test data: estimates, confidence intervals and tests."""
