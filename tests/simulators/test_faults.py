import math
import os
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.settings.simulator import FaultKind, SimulatorSettings
from biostation.drivers import make_driver
from biostation.drivers.chunk import joined
from biostation.simulators import SIMULATORS
from biostation.simulators.faults import REFUSALS, SIGNAL_FAULTS
from biostation.simulators.faults.packets import BadLink
from biostation.simulators.faults.script import FaultScript, in_force
from biostation.simulators.faults.signals import SIGNALS
from biostation.simulators.frames import FrameSimulator
from biostation.workflows.simulation.people import sample_for
from tests.drivers.contract import play, read_until
from tests.drivers.motions import swinging

PACKETS = [number.to_bytes(8) for number in range(1000)]


def having(faults):
    return [name for name in SIMULATORS.names() if faults <= SIMULATORS[name].possible_faults]


@contextmanager
def plugged_in(name, **settings):
    if name == "realsense":
        pytest.importorskip("pyrealsense2", exc_type=ImportError)
    simulator = SIMULATORS[name]()
    simulator.configure(SimulatorSettings(speed=math.inf, **settings))
    with simulator:
        yield simulator, make_driver(name, simulator.settings)


def carried(fault, size, seed=0):
    link = BadLink(seed)
    return [arrived for packet in PACKETS for arrived in link.carry(packet, {FaultKind(fault): size})]


def test_packet_faults_strike_their_share_and_follow_the_seed():
    assert 750 < len(carried("drop", 0.2)) < 850
    assert 1150 < len(doubled := carried("duplicate", 0.2)) < 1250 and sorted(set(doubled)) == PACKETS
    assert (swapped := carried("reorder", 0.2)) != sorted(swapped) and sorted(swapped)[:990] == PACKETS[:990]
    assert 150 < sum(sent != came for sent, came in zip(PACKETS, carried("corrupt", 0.2), strict=True)) < 250
    assert carried("drop", 0.2) == carried("drop", 0.2) != carried("drop", 0.2, seed=1)


@pytest.mark.parametrize("name", having(REFUSALS))
@pytest.mark.parametrize(("fault", "reported"), [("denied", Fault.FORBIDDEN), ("busy", Fault.BUSY)])
def test_a_refusal_meets_the_driver_at_opening_until_it_is_restored(name, fault, reported):
    if name.endswith("camera") and fault == "denied" and os.geteuid() == 0:
        pytest.skip("nothing is denied to root")
    with plugged_in(name) as (simulator, driver):
        simulator.inject(fault)
        with pytest.raises(DeviceError) as refusal:
            driver.open()
        assert refusal.value.fault is reported
        simulator.restore()
        with driver:
            driver.catch_up()


@pytest.mark.parametrize("name", having(SIGNAL_FAULTS - {FaultKind.SATURATE}))
def test_bias_and_noise_come_through_the_driver_in_the_sample_unit(name):
    def signal(*fault):
        with plugged_in(name, frame_rate_hz=30) as (simulator, driver):
            if fault:
                simulator.inject(*fault)
            with driver:
                if isinstance(simulator, FrameSimulator):
                    chunks = read_until(driver, len)
                else:
                    chunks = play(simulator, driver, sample_for(simulator.plays, driver.trait))
        return np.concatenate([getattr(chunk.sample, field) for chunk in chunks]).astype(float)

    def roughness(values):
        return np.median(abs(np.diff(values, axis=0)))

    field, usual = SIGNALS[SIMULATORS[name].plays]
    clean = signal()
    assert signal("bias", usual / 2).mean() - clean.mean() == pytest.approx(usual / 2, rel=0.3)
    assert roughness(signal("noise")) > roughness(clean) + usual / 10


def motion_under(fault, size=None, name="mr100"):
    with plugged_in(name) as (simulator, driver), driver:
        read_until(driver, len)
        simulator.inject(fault, size)
        return joined([chunk.sample for chunk in play(simulator, driver, swinging())])


def test_a_frozen_sensor_repeats_one_reading_while_its_clock_runs():
    motion = motion_under("freeze")
    assert len(np.unique(motion.acceleration_g[100:], axis=0)) == 1 and np.ptp(motion.time_s) > 8


def test_a_saturated_sensor_reads_the_end_of_its_range():
    np.testing.assert_allclose(abs(motion_under("saturate").acceleration_g[100:]), 6, atol=0.01)


def test_a_fast_clock_makes_a_recording_last_longer():
    motion = motion_under("skew", 100_000)
    moving = motion.time_s[abs(np.linalg.norm(motion.acceleration_g, axis=1) - 1) > 0.1]
    assert np.ptp(moving) == pytest.approx(4.4, abs=0.02)


def test_the_counter_wraps_when_it_is_told_to():
    with SIMULATORS["mr100"](math.inf) as simulator:
        simulator.inject("stall")  # nobody reads
        simulator.inject("wrap", 100)
        now_s = simulator._clock_s
        before, after = (int(simulator._encode([0, 0, 0], now_s + s).split(b",")[0]) for s in (90, 110))
    assert before > 30_000 > after


def test_a_burst_holds_readings_back():
    with plugged_in("mr100") as (simulator, driver), driver:
        simulator.inject("burst", 0.3)
        chunks = read_until(driver, lambda chunks: sum(len(chunk) >= 25 for chunk in chunks) >= 2)
    assert not any(chunk.lost for chunk in chunks)


def test_a_slow_start_is_silent_at_first():
    with plugged_in("mr100") as (simulator, driver):
        simulator.inject("slow start", 3600)
        driver.longest_silence_s = 0.2
        with driver, pytest.raises(DeviceError, match="sent nothing"):
            read_until(driver, len)
        simulator.inject("slow-start", 0.05)
        driver.longest_silence_s = 30
        with driver:
            assert read_until(driver, len)


@pytest.mark.parametrize(
    ("name", "fault", "size", "words"),
    [
        ("xg-vein", "noise", None, "cannot show the fault noise"),
        ("mr100", "flood", None, "unplug"),
        ("mr100", "drop", 20, "a share of the packets, from 0 to 1"),
        ("mr100", "unplug", 1, "takes no size"),
        ("mr100", "skew", math.nan, "finite"),
    ],
)
def test_an_impossible_fault_is_refused(name, fault, size, words):
    with pytest.raises(InputError, match=words):
        SIMULATORS[name]().inject(fault, size)


def test_a_script_reads_the_same_from_a_file_and_from_python(tmp_path):
    (path := tmp_path / "faults.toml").write_text(
        '[[faults]]\ndevice = "hip"\nfault = "Slow_Start"\nsize = 1\n'
        '[[faults]]\ndevice = "hip"\nfault = "drop"\nat_s = 2\nfor_s = 0.5\n'
    )
    script = FaultScript().add("hip", "slow-start", 1).add("hip", "drop", at_s=2, for_s=0.5)
    assert FaultScript.read(path) == script
    assert [in_force(script.faults, s) for s in (0, 1.5, 2, 2.5)] == [{"slow-start": 1}, {}, {"drop": None}, {}]


@given(st.binary(max_size=60) | st.text(max_size=30).map(lambda text: f"faults = [{{{text}}}]".encode()))
def test_any_file_is_a_script_or_is_refused(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "faults.toml").write_bytes(content)
    try:
        assert FaultScript.read(path).faults == []
    except InputError as refusal:
        assert "faults.toml" in refusal.cause
