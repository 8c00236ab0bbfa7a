"""Synthetic people: the same numbers always give the same sample."""
