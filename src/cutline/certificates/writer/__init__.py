"""Write a certificate by repeating a finished proof with a log."""
