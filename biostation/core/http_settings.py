"""The [http] table of station.toml."""

from biostation.core.validation import Strict


class HttpSettings(Strict):
    host: str = "127.0.0.1"
    port: int = 8080
