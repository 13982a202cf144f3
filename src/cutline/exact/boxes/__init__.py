"""Spatial branch and bound over boxes of coefficients."""
