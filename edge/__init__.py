"""Everything between a driver's samples and a stored decision."""
