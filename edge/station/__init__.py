"""Captures samples from drivers."""
