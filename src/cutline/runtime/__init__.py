"""Operating-system services: atomic files, signals and cluster connections."""
