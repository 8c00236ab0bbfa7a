"""Accelerometers and gyroscopes: the motion pen and the hip unit."""
