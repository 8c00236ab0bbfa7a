"""The Neo smartpen, protocol 2: position and tip force on Ncode paper."""
