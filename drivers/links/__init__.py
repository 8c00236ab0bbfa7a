"""Ways to reach a device. Each turns its library's failures into `DeviceError`."""
