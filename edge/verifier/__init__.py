"""Enrols and verifies; knows no devices and no network."""
