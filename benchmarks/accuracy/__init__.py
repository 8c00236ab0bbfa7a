"""Each module yields `results(data)`: the trials of one trait on real recordings."""
