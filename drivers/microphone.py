"""Any PortAudio input, opened at its own rate and resampled to 16 kHz."""

import queue
import re
import threading
import weakref
from collections import deque
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
import soxr
from pydantic import Field

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Audio
from biostation.core.validation import Strict
from biostation.drivers.chunk import Chunk
from biostation.drivers.driver import Driver, Poll
from biostation.drivers.links.usb_identity import serial_number_of
from biostation.drivers.timing import SampleClock
from biostation.drivers.wire import Wire

RATE_HZ = 16_000
BLOCK_FRAMES = 1024
FULL_SCALE = 32_768
LONGEST_RING = 16  # blocks in the sound card's buffer
MOST_REPEATED_BLOCKS = 64
DEVICE_UNAVAILABLE = -9985  # PortAudio's code for a device that someone else holds

_listing = threading.Lock()
_streams: weakref.WeakSet[Any] = weakref.WeakSet()


class MicrophoneSettings(Strict):
    device: str | None = Field(None, min_length=1)  # part of its name; None is the system's default input


class Microphone(Driver):
    trait = "voice"
    device_model = "microphone"
    usual_rate_hz = RATE_HZ
    Settings = MicrophoneSettings
    settings: MicrophoneSettings

    def _connect(self, resources: ExitStack) -> Poll:
        link = resources.enter_context(self.wire.link(SoundLink, self.settings.device))
        self.device_model = re.sub(r"\s*\(hw:.*\)$", "", link.name)  # the card's number changes from boot to boot
        self.native_rate_hz = link.rate_hz
        decoder = BlockDecoder(link.rate_hz)
        return lambda: decoder.feed(link.receive(), self.wire.heard_s)


class SoundLink:
    """Records inside its `with` block. In the tap, an empty packet stands before a block that follows an overflow."""

    def __init__(self, device: str | None, wire: Wire) -> None:
        self._device, self._wire = device, wire
        self._blocks: queue.SimpleQueue[tuple[bytes, bool]] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            self._stream, name = _open_stream(self._device, self._blocks, resources)
            self._resources = resources.pop_all()
        self.name = self._wire.noted("name", name.encode()).decode()
        self.rate_hz = float(self._wire.noted("rate", b"%g" % self._stream.samplerate))
        if card := re.search(r"\(hw:(\d+)", name):
            self._wire.serial_number = serial_number_of("sound", f"card{card[1]}")
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def receive(self) -> list[tuple[bytes, bool]]:
        if self._blocks.empty() and not self._stream.active:
            raise _gone()
        blocks = [self._blocks.get() for _ in range(self._blocks.qsize())]
        if blocks:
            packets = [packet for block, overflowed in blocks for packet in ([b"", block] if overflowed else [block])]
            self._wire.received("", *packets)
        return blocks


class BlockDecoder:
    """Takes blocks of 16-bit frames, each with whether the sound card overflowed before it."""

    def __init__(self, native_rate_hz: float) -> None:
        self._resampler = soxr.ResampleStream(native_rate_hz, RATE_HZ, 1, dtype="float32")
        self._block_length = round(BLOCK_FRAMES * RATE_HZ / native_rate_hz)
        self._clock = SampleClock(RATE_HZ)
        self._recent: deque[bytes] = deque(maxlen=LONGEST_RING)
        self._repeats = 0
        self._lost = 0

    def feed(self, blocks: list[tuple[bytes, bool]], arrival_s: float) -> list[Chunk]:
        if not blocks:
            return []
        for block, overflowed in blocks:
            self._refuse_frozen(block)
            self._lost += self._block_length * overflowed
        native = np.frombuffer(b"".join(block for block, _ in blocks), np.int16).astype(np.float32) / FULL_SCALE
        waveform = self._resampler.resample_chunk(native).clip(-1, 1)
        if not len(waveform):
            return []
        held_s = self._resampler.delay() / RATE_HZ  # the newest sound is still inside the resampler
        _, station_s, lost = self._clock.stamp(len(waveform), arrival_s, known_lost=self._lost, held_s=held_s)
        self._lost = 0
        return [Chunk(Audio(waveform, RATE_HZ), station_s, lost, lost_is_exact=False)]

    def _refuse_frozen(self, block: bytes) -> None:
        """When its source is gone, ALSA may serve its last buffers for ever. A muted microphone is not that."""
        if block[2:] != block[:-2]:  # not all one value
            self._repeats = self._repeats + 1 if block in self._recent else 0
            self._recent.append(block)
        if self._repeats > MOST_REPEATED_BLOCKS:
            raise _gone()


def load_portaudio() -> Any:
    """The sounddevice module, whose import loads PortAudio and lists the devices."""
    try:
        import sounddevice
    except OSError:
        remedy = "Install the package libportaudio2 (portaudio on Fedora and Arch)."
        raise DeviceError(Fault.ABSENT, "The PortAudio library is missing", remedy) from None
    return sounddevice


def _open_stream(
    device: str | None, blocks: queue.SimpleQueue[tuple[bytes, bool]], resources: ExitStack
) -> tuple[Any, str]:
    """The running stream and the device's full name."""
    portaudio = load_portaudio()
    try:
        with _listing:
            # PortAudio sees a replugged microphone only after a restart, which would end every other stream.
            if all(stream.closed for stream in _streams):
                portaudio._terminate()
                portaudio._initialize()
            found = portaudio.query_devices(device, "input")
            stream = portaudio.RawInputStream(
                samplerate=found["default_samplerate"],
                blocksize=BLOCK_FRAMES,
                device=found["index"],
                channels=1,
                dtype="int16",
                callback=lambda block, _frames, _time, status: blocks.put((bytes(block), status.input_overflow)),
            )
            _streams.add(stream)
        resources.callback(stream.close)
        stream.start()
    except (portaudio.PortAudioError, ValueError) as error:
        raise _refusal(device, error) from None
    return stream, found["name"]


def _refusal(device: str | None, error: Exception) -> DeviceError:
    which = f"The microphone {device!r}" if device else "The default microphone"
    if DEVICE_UNAVAILABLE in error.args:
        return DeviceError(Fault.BUSY, f"{which} is in use", "Stop the other program that records from it.")
    remedy = (
        "Plug it in, stop other programs that record, add this user to the audio group, "
        "and set device to a part of one name that `python -m sounddevice` lists."
    )
    return DeviceError(Fault.ABSENT, f"{which} cannot be opened: {' '.join(str(error).split()).rstrip('.')}", remedy)


def _gone() -> DeviceError:
    return DeviceError(Fault.ABSENT, "The microphone is gone", "Plug it in again.")
