"""Files to datasets, with one reader for each family of formats, and the table writers."""
