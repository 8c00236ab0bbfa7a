"""`evaluate`: error rates of matchers and of every fusion method, on people whom nothing was fitted to."""
