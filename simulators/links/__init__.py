"""The device's end of each kind of link, below the library that the driver uses."""
