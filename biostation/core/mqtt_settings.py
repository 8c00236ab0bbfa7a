"""The [mqtt] table of station.toml."""

from biostation.core.validation import Strict


class MqttSettings(Strict):
    host: str | None = None  # None for the embedded broker
    port: int = 1883
