"""The MR100 hip accelerometer. Its maker publishes no protocol: the layout of its text rows is configured."""
