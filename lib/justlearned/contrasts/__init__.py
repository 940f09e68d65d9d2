"""Compares levels of a factor. Levels go by number, and the reference is 0."""
