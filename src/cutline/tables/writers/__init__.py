"""Writing tables and predictions."""
