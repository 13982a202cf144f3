"""Cross-validation, the bootstrap and permutation tests."""
