"""The station on MQTT: commands in; replies, events, decisions and health out."""

from typing import TYPE_CHECKING

from biostation.edge.mqtt.address import connection_details

if TYPE_CHECKING:
    from biostation.edge.mqtt.link import MqttLink

__all__ = ["MqttLink", "connection_details"]


def __getattr__(name: str) -> object:
    """Issuing a credential needs neither paho nor the matchers."""
    if name != "MqttLink":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from biostation.edge.mqtt.link import MqttLink

    return MqttLink
