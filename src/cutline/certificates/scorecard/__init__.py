"""Certificates of scorecards. Their checker shares no code with the search."""
