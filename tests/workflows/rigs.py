"""Waiting for things to happen in other processes."""

import time
from contextlib import contextmanager

from biostation.edge.station.health import DeviceState
from biostation.workflows.rig import Rig
from tests.drivers.contract import PATIENCE_S


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waits for never happened"
        time.sleep(0.01)
    return result


def becomes(desk, device, state):
    """The device's health, once it is in that state."""
    return eventually(lambda: (health := desk.health()[device]).state is DeviceState(state) and health)


def restarts(desk, device, count=1):
    eventually(lambda: desk.health()[device].restarts >= count)
    return becomes(desk, device, "ready")


@contextmanager
def ready_rig(*drivers, **options):
    with Rig(drivers, **options) as rig:
        for device in drivers:
            becomes(rig, device, "ready")
        yield rig
