import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Motion, UnitAnswer
from biostation.drivers.chunk import series_length
from biostation.edge.modalities import TRAITS
from biostation.edge.station.attendant import Request
from biostation.edge.station.capture import capture
from biostation.workflows.rig import Rig
from tests.drivers.cases.neo_pen import loops
from tests.drivers.contract import read_until
from tests.drivers.motions import is_moving, swinging
from tests.workflows.rigs import becomes, eventually, ready_rig, restarts


def take(rig, person, device):
    request = Request(rig.drivers[device].trait, device, "")
    ask, finished = partial(person.ask, request), partial(person.finished, request)
    with rig.using(device) as driver:
        try:
            return capture(driver, TRAITS[request.trait], on_ready=ask, finished=finished)
        finally:
            person.thank(request)


def test_one_person_gives_to_several_devices_at_once():
    recordings = {"neo-pen": loops(), "metawear-pen": swinging()}
    with ready_rig(*recordings, speed=math.inf) as rig, ThreadPoolExecutor() as threads:
        person = rig.person(lambda request: recordings[request.device])
        trace, motion = threads.map(partial(take, rig, person), recordings)
        usage = rig.usage()
    assert series_length(trace) == series_length(loops())
    assert is_moving(motion)
    assert min(usage.cpu_s, usage.pss_bytes) > 0


def test_thanking_stops_the_recording():
    ten_minutes = Motion(np.array([0.0, 600.0]), np.eye(3)[:2])
    with ready_rig("mr100") as rig:
        person, request = rig.person(lambda _: ten_minutes), Request("gait", "mr100", "")
        person.ask(request)
        assert not person.finished(request)
        person.thank(request)
        eventually(lambda: person.finished(request))


def test_a_stall_outlasts_the_process_and_a_silent_port_is_never_ready():
    with Rig(["mr100"]) as rig:
        becomes(rig, "mr100", "ready")
        rig.inject("mr100", "stall")
        rig.inject("mr100", "kill")
        eventually(lambda: rig.health()["mr100"].fault is Fault.SILENT)
        assert rig.health()["mr100"].restarts == 1
        rig.restore("mr100")
        becomes(rig, "mr100", "ready")


def test_garbage_costs_readings():
    with ready_rig("mr100") as rig, rig.using("mr100") as driver:
        read_until(driver, len)
        rig.inject("mr100", "corrupt")
        read_until(driver, lambda chunks: any(chunk.lost for chunk in chunks))
        eventually(lambda: rig.health()["mr100"].lost)


def test_the_vein_unit_keeps_its_slots_through_a_kill():
    with ready_rig("xg-vein") as rig:
        unit = rig.drivers["xg-vein"]

        def finger(number):
            return partial(rig.present, "xg-vein", UnitAnswer("", number, matched=True))

        unit.enrol(3, finger(7))
        with pytest.raises(DeviceError):
            unit.verify(3, partial(rig.inject, "xg-vein", "kill"))
        restarts(rig, "xg-vein")
        assert [unit.verify(3, finger(number)).matched for number in (7, 8)] == [True, False]


def test_a_device_that_cannot_be_simulated_is_faulty_with_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "pyrealsense2.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    with Rig(["realsense"]) as rig:
        assert "with pip" in becomes(rig, "realsense", "faulty").remedy


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="speed"):
        Rig(["mr100"], speed=0)
    with ready_rig("mr100") as rig:
        for mistake in (
            partial(rig.inject, "mr100", "flood"),
            partial(rig.restore, "hip"),
            partial(rig.present, "mr100", loops()),
        ):
            with pytest.raises(InputError):
                mistake()
