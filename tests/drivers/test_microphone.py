import math
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from biostation.core.errors import DeviceError
from biostation.core.samples import Audio
from biostation.drivers import make_driver
from biostation.drivers.microphone import BLOCK_FRAMES, BlockDecoder
from biostation.simulators.microphone import MicrophoneSimulator
from tests.drivers.contract import play


def blocks(counts, overflowed=False):
    return [(block.tobytes(), overflowed) for block in counts.astype(np.int16).reshape(-1, BLOCK_FRAMES)]


@pytest.mark.parametrize("rate_hz", [8000, 16_000, 44_100, 48_000])
def test_any_native_rate_becomes_16_khz(rate_hz):
    tone = 8192 * np.sin(2 * np.pi * 440.3 * np.arange(60 * BLOCK_FRAMES) / rate_hz)
    (chunk,) = BlockDecoder(rate_hz).feed(blocks(tone), 1)
    expected = 0.25 * np.sin(2 * np.pi * 440.3 * np.arange(len(chunk)) / 16_000)
    np.testing.assert_allclose(chunk.sample.waveform[200:], expected[200:], atol=0.001)


def test_an_overflow_is_a_loss_and_a_muted_microphone_is_no_fault():
    (chunk,) = BlockDecoder(16_000).feed(blocks(np.zeros(200 * BLOCK_FRAMES)) + blocks(np.zeros(BLOCK_FRAMES), True), 1)
    assert chunk.lost == BLOCK_FRAMES


def test_a_missing_portaudio_names_its_package(monkeypatch, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    for opening in (make_driver("microphone", {}).open, MicrophoneSimulator(math.inf).__enter__):
        with pytest.raises(DeviceError, match="libportaudio2"):
            opening()


def test_a_fresh_process_loads_hardware_libraries_late_and_prints_nothing():
    script = """
import sys
from biostation.drivers import make_driver
from biostation.simulators import SIMULATORS
assert not {"bleak", "serial", "sounddevice", "soxr", "usb", "cv2", "numba"} & set(sys.modules)
for _ in range(2):
    with SIMULATORS["microphone"]() as simulator, make_driver("microphone", simulator.settings) as driver:
        assert driver.read(30)
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, b"", b"")


def test_a_simulator_that_was_starved_loses_none_of_the_next_recording():
    tone = Audio(0.5 * np.sin(0.1731 * np.arange(16_000), dtype=np.float32), 16_000)
    with MicrophoneSimulator(math.inf) as simulator, make_driver("microphone", simulator.settings) as driver:
        send, starved = simulator._send, threading.Event()

        def send_late(packets):
            simulator._send = send
            time.sleep(1.8)
            starved.set()
            time.sleep(0.3)  # meanwhile the capture begins
            send(packets)

        simulator._send = send_late
        assert starved.wait(60)
        driver.drop_stale()
        heard = np.concatenate([chunk.sample.waveform for chunk in play(simulator, driver, tone)])
    assert np.sum(heard**2) == pytest.approx(np.sum(tone.waveform**2), rel=0.01)
