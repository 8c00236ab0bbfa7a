"""The R503 fingerprint reader and its family."""
