"""Switches a real device's power with the rig's own command."""

import shlex
import subprocess
from collections.abc import Callable
from typing import TypeAlias

from biostation.core.errors import BiostationError, InputError

DEADLINE_S = 60
EXAMPLE = "./usb-power {device} {state}"

Power: TypeAlias = Callable[[str, bool], None]
"""Takes a device's name, and whether to switch it on."""


class PowerCommand:
    """`{device}` stands for the device's name and `{state}` for on or off. No shell reads the command."""

    def __init__(self, template: str) -> None:
        try:
            self._words = shlex.split(template)
        except ValueError as error:
            raise InputError(f"The power command cannot be read: {error}", f"Write it like {EXAMPLE!r}.") from None
        if "{state}" not in template:
            raise InputError("The power command has no {state}", f"Write it like {EXAMPLE!r}.")

    def __call__(self, device: str, on: bool) -> None:
        words = [word.replace("{state}", "on" if on else "off").replace("{device}", device) for word in self._words]
        try:
            run = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=DEADLINE_S)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BiostationError(f"`{shlex.join(words)}` did not run: {error}", "Try it by hand.") from None
        if run.returncode:
            said = run.stderr.decode(errors="replace").strip().rstrip(".")[-200:] or "no message"
            raise BiostationError(
                f"`{shlex.join(words)}` failed with status {run.returncode}: {said}", "Try it by hand."
            )
