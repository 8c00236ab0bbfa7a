"""Backups of a whole home, which only the recovery key opens."""
