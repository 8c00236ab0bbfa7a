"""The device's end of each protocol."""
