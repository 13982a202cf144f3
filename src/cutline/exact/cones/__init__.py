"""Spatial branch and bound over polyhedral cones of coefficients, with exact ties."""
