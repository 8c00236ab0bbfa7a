"""The tables of station.toml, one to a module."""
