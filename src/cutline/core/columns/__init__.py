"""Cells to columns to features: the one path that fitting and scoring share."""
