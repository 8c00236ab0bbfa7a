"""`devices`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from biostation.cli.options import HomeOption, JsonOption
from biostation.cli.output import print_json, print_table, warn

app = typer.Typer()


@app.command()
def devices(
    scan_s: Annotated[
        int, typer.Option("--scan", metavar="SECONDS", min=0, max=60, help="Listen for Bluetooth sensors; 0 for not.")
    ] = 4,
    probe: Annotated[
        list[str] | None, typer.Option(metavar="PORT", help="Greet this serial port as each driver would.")
    ] = None,
    gazepoint: Annotated[str | None, typer.Option(metavar="HOST", help="Ask this computer for its tracker.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what is plugged in or in radio range. Nothing is sent to a port or a host that you do not name."""
    from biostation.edge.verifier.home import home_folder
    from biostation.workflows.setup.inventory import take_inventory

    inventory = take_inventory(home_folder(home), scan_s=scan_s, probe=probe or (), gazepoint=gazepoint)
    if as_json:
        print_json(inventory)
        return
    rows = [
        (d.place, d.description + " TWIN" * d.twin, d.driver or "unknown", d.bound_as or "-", _identity(d.identity))
        for d in inventory.devices
    ]
    if rows:
        print_table(("place", "device", "driver", "bound as", "identity"), rows)
    else:
        print("No device was found.")
    for heading, names in (("Bound, but not seen", inventory.not_seen), ("Simulated", inventory.simulated)):
        if names:
            print(f"{heading}: {', '.join(names)}")
    if any(device.driver is None for device in inventory.devices) and not probe:
        warn("To learn what is on a serial port, add --probe PORT.")
    for note in inventory.notes:
        warn(note)


def _identity(settings: Mapping[str, object]) -> str:
    parts = (_identity(value) if isinstance(value, Mapping) else f"{key}={value!r}" for key, value in settings.items())
    return " ".join(parts) or "-"
