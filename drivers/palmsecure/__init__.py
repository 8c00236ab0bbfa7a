"""The first-generation Fujitsu PalmSecure."""
