"""A Neo smartpen writing on Ncode paper."""
