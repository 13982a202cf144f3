"""Significance tests and error estimates for the classical methods."""
