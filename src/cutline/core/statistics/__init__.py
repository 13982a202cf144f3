"""Moments, covariances and priors that several methods share."""
