"""A recorded device through today's driver, as fast as it goes."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace

from biostation.core.errors import DeviceError, Fault, TryAgain
from biostation.drivers import Chunk, Driver, make_driver
from biostation.drivers.slot_unit import QUESTION_NOTE, SlotUnit
from biostation.drivers.tap import Traffic, Way
from biostation.drivers.wire import opens_link
from biostation.simulators.recordings.links import LINKS, ReplayedWire
from biostation.simulators.recordings.recording import Recording
from biostation.simulators.recordings.wire import Ended

NUDGE_S = 0.25  # longer than a driver waits between two questions
MOST_NUDGES = 2


def replay(recording: Recording, device: str) -> Iterator[Chunk | DeviceError]:
    """Uncorrected chunks at their recorded station times, and each fault that ends an opening."""
    if not has_wire(recording, device):
        for event in recording.events(device, Chunk, DeviceError):
            yield replace(event, sample=event.raw, uncorrected=None) if isinstance(event, Chunk) else event
        return
    listed = recording.header.devices[device]
    wire = ReplayedWire(recording.events(device, Traffic, DeviceError))
    while wire.open_next():
        driver = make_driver(listed["driver"], listed["settings"])
        driver.wire = wire
        try:
            with suppress(Ended), ExitStack() as resources:
                yield from _one_opening(driver, wire, resources)
        except DeviceError as fault:
            yield fault
        else:  # what the link or the watchdog found is not in the bytes; what the driver made of them is judged anew
            wire.skip_rest()
            yield from (fault for fault in wire.faults if fault.fault is not Fault.PROTOCOL)


def has_wire(recording: Recording, device: str) -> bool:
    """False for a camera, whose library keeps the bytes to itself, and for what was imported from files."""
    first = next(recording.events(device, Traffic), None)
    return first is not None and opens_link(first) and b"".join(first.packets).decode("latin-1") in LINKS


def replays_exactly(recording: Recording, device: str) -> bool:
    """After a gap, a driver's clocks and filters are not where they were, so its samples differ slightly."""
    traffic = recording.events(device, Traffic)
    return has_wire(recording, device) and not any(each.way is Way.MISSED for each in traffic)


def _one_opening(driver: Driver, wire: ReplayedWire, resources: ExitStack) -> Iterator[Chunk]:
    poll, nudges = driver.connect(resources), 0
    while True:
        progress, head = wire.progress, wire.head()
        if head.way is Way.NOTED and head.channel == QUESTION_NOTE and isinstance(driver, SlotUnit):
            with suppress(TryAgain):
                _ask_again(driver, *wire.head().packets[0].split())
        else:
            poll()
        while wire.tap.chunks:
            yield wire.tap.chunks.popleft()
        nudges = nudges + 1 if wire.progress == progress else 0
        if nudges > MOST_NUDGES:  # a request that something other than time brought about
            wire.take()
            nudges = 0
        elif nudges:
            wire.pause(NUDGE_S)


def _ask_again(unit: SlotUnit, question: bytes, slot: bytes) -> None:
    if question == b"delete":
        unit.delete(int(slot))
    else:
        (unit.enrol if question == b"enrol" else unit.verify)(int(slot), lambda: None)
