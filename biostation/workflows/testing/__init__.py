"""The pytest plugin: a station for each test, on simulators or on the bench. Only `plugin` is loaded by pytest."""
