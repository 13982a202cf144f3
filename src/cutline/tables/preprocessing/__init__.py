"""A raw table to a sample: formats, data rows, classes, predictors and their schema."""
