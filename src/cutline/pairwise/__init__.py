"""More than two classes by one linear rule for each pair, and a vote."""
