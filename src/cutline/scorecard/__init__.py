"""Scorecards: integer points for yes/no conditions, with the fewest errors, proven."""
