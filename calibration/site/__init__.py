"""Thresholds from a site's own people, alone or pooled with other branches'."""
