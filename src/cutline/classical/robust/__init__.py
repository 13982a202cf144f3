"""Robust discriminant rules: Okwonu's filter and MCD."""
