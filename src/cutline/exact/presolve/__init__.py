"""Reductions and coordinate changes applied before the search."""
