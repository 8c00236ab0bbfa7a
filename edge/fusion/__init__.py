"""Scores become one piece of evidence."""
