"""The messages' JSON Schemas. `python -m biostation.edge.mqtt.schemas docs/schemas` writes them."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel

from biostation.edge.mqtt.messages import Command, Event, Health, Reply, TraitStatus
from biostation.edge.sessions.messages import OutboxMessage, Result, Signed
from biostation.edge.station.health import DeviceHealth

DIALECT = "https://json-schema.org/draft/2020-12/schema"
MODELS: dict[str, type[BaseModel]] = {
    "command": Command,
    "reply": Reply,
    "event": Event,
    "outbox-message": OutboxMessage,
    "signed": Signed,
    "result": Result,
    "device-health": DeviceHealth,
    "trait-status": TraitStatus,
    "health": Health,
}


def write_schemas(folder: Path) -> None:
    for name, model in MODELS.items():
        schema = {"$schema": DIALECT} | model.model_json_schema()
        (folder / f"{name}.json").write_text(json.dumps(schema, indent=2) + "\n")


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
