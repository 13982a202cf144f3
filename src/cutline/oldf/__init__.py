"""Shinmura's optimal linear discriminant functions (OLDF)."""
