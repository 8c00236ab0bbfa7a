"""The runtime of a bank branch's biometric station."""
