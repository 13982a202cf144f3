"""Bisection of a node of a spatial engine, with an incremental matching bound."""
