"""Monte Carlo simulation under contamination."""
