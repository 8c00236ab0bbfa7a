"""Fits each kind of sensor's correction, live or from files, and checks it against tolerances."""
