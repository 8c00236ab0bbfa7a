"""Lenses, and the place of one camera beside another."""
