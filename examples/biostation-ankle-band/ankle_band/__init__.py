"""A driver and a simulator for an ankle band. The device is made up, and so is its protocol."""
