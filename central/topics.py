"""Where messages go. RabbitMQ turns the slashes of an MQTT topic into the dots of a routing key."""

ROOT = "biostation-centre/v1"
EXCHANGE = "amq.topic"
QUEUE = "biostation-requests"


def requests(station: str) -> str:
    return f"{ROOT}/{station}/up"


def replies(station: str, line: str) -> str:
    return f"{ROOT}/{station}/down/{line}"


def routing_key(topic: str) -> str:
    return topic.replace("/", ".")


def sender_of(key: str) -> str:
    return key.split(".")[-2]


def account(station: str) -> str:
    """Its user name at the broker, which also begins its client identifiers."""
    return f"station.{station}"
