"""The station's voice toward the person at the desk."""

from dataclasses import dataclass

from biostation.edge.modalities.trait import Challenge


@dataclass(frozen=True)
class Request:
    """What the person is asked for now."""

    trait: str
    device: str
    prompt: str
    number: int = 1
    total: int = 1
    hint: str | None = None  # why the last try was not good enough
    challenge: Challenge | None = None  # to be shown from `begin` on


class Attendant:
    """Whoever guides the person: a terminal, a screen or a test rig. This one says nothing. No call may be slow."""

    def ask(self, request: Request) -> None:
        """The device is listening."""

    def begin(self, request: Request) -> None:
        """The device has the person in view: start the challenge now."""

    def finished(self, request: Request) -> bool:
        """True once the person says that they are done; otherwise the capture finds its own end."""
        return False

    def thank(self, request: Request) -> None:
        """The capture has ended, well or badly."""
