"""Numba decorators, their disk cache, and shared compiled primitives."""
