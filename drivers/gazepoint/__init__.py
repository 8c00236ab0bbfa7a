"""Gazepoint GP3 and GP3 HD eye trackers, through the Open Gaze API of the maker's server."""
