"""The real service on simulated devices, kept busy by synthetic people while random faults strike it."""
