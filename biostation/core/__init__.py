"""The shared words: samples, errors, configuration, file readers and sealing."""
