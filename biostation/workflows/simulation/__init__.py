"""Simulated devices and people for a station, in this process or in another."""
