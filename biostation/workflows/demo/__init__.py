"""`demo`: a whole station on simulated devices, in a home that is thrown away."""
