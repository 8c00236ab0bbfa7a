"""Fits background models and thresholds."""
