"""A device's bytes become timed samples in physical units."""
