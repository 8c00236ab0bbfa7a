"""`selftest`: the driver contract and the acceptance limits, against a real or a simulated device."""
