"""Fitting, evaluating and cross-validating methods on a data set, for `fit` and `compare`."""
