"""Finds what is wrong with a station, and says how to put it right."""
