"""Primal heuristics that supply incumbents."""
