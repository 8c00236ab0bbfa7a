"""One person's turn at the desk, from a caller's request to a stored and signed result."""
