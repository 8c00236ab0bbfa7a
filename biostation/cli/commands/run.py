"""`run`."""

import json
from typing import TYPE_CHECKING

import typer

from biostation.cli.options import HomeOption, JsonOption

if TYPE_CHECKING:
    from biostation.workflows.service.process import Addresses

app = typer.Typer()


@app.command()
def run(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Run the station until it is stopped: its devices, the two screens, HTTP and MQTT."""
    from biostation.workflows.service.process import run_station

    def announce(at: "Addresses") -> None:
        plain = f"Ready. Operator's screen: {at.console}  Client's screen: {at.client_screen}  MQTT: {at.mqtt}"
        print(json.dumps({"ready": True, **vars(at)}) if as_json else plain, flush=True)

    run_station(home, announce)
