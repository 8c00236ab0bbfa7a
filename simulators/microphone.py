"""A sound card below real PortAudio: ALSA's file plugin, reading from a FIFO. One at a time in a process."""

import ctypes
import fcntl
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.samples import Audio, Floats
from biostation.drivers.microphone import BLOCK_FRAMES, FULL_SCALE, load_portaudio
from biostation.simulators.faults import STREAM_FAULTS
from biostation.simulators.links.outlet import Outlet
from biostation.simulators.simulator import REST_AFTER_S, REST_BEFORE_S, Simulator

DEVICE = "simulated-microphone"
NATIVE_RATE_HZ = 44_100  # what PortAudio finds on an ALSA device that takes any rate
NOISE_COUNTS = 2.0
FIFO_BYTES = 8192  # small, so that what has been sent has all but reached the driver
CONFIG_VARIABLE = "ALSA_CONFIG_PATH"

# Without a default device, PortAudio aborts the interpreter.
_ALSA_CONFIG = """
pcm.{device} {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{fifo}"; format "raw" }}
pcm.default {{ type null }}
"""


class MicrophoneSimulator(Simulator[Floats]):
    """Sends whole blocks of the driver's size, because the plugin pads a short read with old sound."""

    plays = Audio
    period_s = BLOCK_FRAMES / NATIVE_RATE_HZ
    possible_faults = STREAM_FAULTS  # the plugin has no way to refuse an open

    @property
    def settings(self) -> Mapping[str, object]:
        return {"device": DEVICE}

    def _plug_in(self, resources: ExitStack) -> None:
        _require_alsa()
        self._random = np.random.default_rng(self.seed)
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="biostation-")))
        fifo, config = folder / "sound", folder / "asound.conf"
        os.mkfifo(fifo, 0o600)
        descriptor = os.open(fifo, os.O_RDWR)  # ALSA would hang on a FIFO that has no writer
        self._outlet = Outlet(descriptor)
        resources.callback(self._outlet.close)
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, FIFO_BYTES)
        self._send([self._encode(self._rest(), 0.0)])  # the noise that ALSA repeats if the unplug comes at once

        config.write_text(_ALSA_CONFIG.format(device=DEVICE, fifo=fifo))
        resources.callback(_point_alsa_at, os.environ.get(CONFIG_VARIABLE))
        _point_alsa_at(str(config))
        load_portaudio()

    def _script(self, sample: Audio) -> Iterable[tuple[float, Floats]]:
        if not np.isfinite(sample.waveform).all():
            raise InputError("The recording is not finite", "Present another one.")
        sound = soxr.resample(sample.waveform, sample.rate_hz, NATIVE_RATE_HZ)
        padded = np.pad(sound, (round(REST_BEFORE_S * NATIVE_RATE_HZ), round(REST_AFTER_S * NATIVE_RATE_HZ)))
        padded = self._heard(padded)
        starts = range(0, len(padded) - BLOCK_FRAMES, BLOCK_FRAMES)
        return ((start / NATIVE_RATE_HZ, padded[start : start + BLOCK_FRAMES]) for start in starts)

    def _rest(self) -> Floats:
        return self._heard(np.zeros(BLOCK_FRAMES))

    def _heard(self, sound: Floats) -> Floats:
        return sound + NOISE_COUNTS / FULL_SCALE * self._random.standard_normal(len(sound), np.float32)

    def _altered(self, reading: Floats, change: Callable[[Any], Any]) -> Floats:
        return np.asarray(change(Audio(reading.astype(np.float32), NATIVE_RATE_HZ)).waveform)

    def _encode(self, reading: Floats, clock_s: float) -> bytes:
        block: bytes = np.rint(reading * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16).tobytes()
        return block

    def _send(self, packets: list[bytes]) -> None:
        self._outlet.write(b"".join(packets))

    def _link_full_s(self) -> float:
        return self._outlet.full_s


def _require_alsa() -> None:
    try:
        ctypes.CDLL("libasound.so.2")
    except OSError:
        remedy = "Run it on Linux, with the packages libasound2 and libportaudio2 installed."
        raise DeviceError(Fault.ABSENT, "The simulated microphone needs ALSA, which is missing", remedy) from None


def _point_alsa_at(config: str | None) -> None:
    if config is None:
        os.environ.pop(CONFIG_VARIABLE, None)
    else:
        os.environ[CONFIG_VARIABLE] = config
