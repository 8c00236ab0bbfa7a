"""`setup`: from an empty computer to a station, and back."""
