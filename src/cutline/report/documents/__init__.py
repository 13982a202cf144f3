"""The content of each report, independent of its output format."""
