"""Best-subset search and minimal separating sets."""
