"""Output formats: terminal, HTML, xlsx and JSON."""
