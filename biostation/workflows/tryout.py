"""`try`: a laptop's own webcam and microphone as a station."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from biostation.core.errors import DeviceError, Fault
from biostation.core.progress import Notice
from biostation.drivers import make_driver
from biostation.edge.modalities import TRAITS
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk import Desk
from biostation.edge.verifier.decision import Decision
from biostation.edge.verifier.home import home_folder
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.throwaway import throwaway_station

CLIENT = "you"
CONFIG = """
[sessions]
lockout_failures = 1000

[activities.one-trait]
target_fmr = 0.01
sources = 1
"""


def laptop_desk(camera: str | None, microphone: str | None) -> Desk:
    """The computer's own devices, or those with these names or numbers."""
    chosen = {"colour-camera": camera, "microphone": microphone}
    settings = {name: {"device": int(at) if at.isdecimal() else at} if at else {} for name, at in chosen.items()}
    return Desk({name: make_driver(name, settings[name]) for name in chosen})


@contextmanager
def tryout(desk: Desk, attendant: Attendant, home: Path | None, notice: Notice) -> Iterator[Callable[[], Decision]]:
    """Enrol whoever is at the desk, and give a function that verifies whoever is there next.

    Of `home`, only the fetched models are used.
    """
    with closing(desk), throwaway_station(desk, CONFIG) as station:
        devices = _working_devices(desk, notice)
        for kind in TRAITS["face"].matchers:
            if kind.fetched and (model := ModelStore(home_folder(home)).current(kind)):
                ModelStore(station.home.folder).adopt(model)
        station.enrol(CLIENT, id_checked=True, consent=True, traits=devices, attendant=attendant)
        activity = "one-trait" if len(devices) == 1 else None
        yield lambda: station.verify(CLIENT, activity=activity, traits=devices, attendant=attendant)


def _working_devices(desk: Desk, notice: Notice) -> list[str]:
    working = []
    for device in desk.drivers:
        try:
            desk.open(device)
        except DeviceError as error:
            notice(f"No {device}: {error}")
        else:
            working.append(device)
    if not working:
        raise DeviceError(Fault.ABSENT, "Neither a camera nor a microphone works", "`biostation demo` needs neither.")
    return working
