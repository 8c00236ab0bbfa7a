"""What a recording holds, as MessagePack maps on MCAP topics."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, get_args

import msgpack
import numpy as np
import zstandard
from numpy.typing import NDArray

from biostation.core.errors import DeviceError, Fault
from biostation.core.samples import Sample
from biostation.drivers.chunk import Chunk, series_length
from biostation.drivers.tap import Event, Facts, Traffic, Way
from biostation.simulators.recordings.container import LARGEST_RECORD_BYTES

STATION_TOPIC, SESSIONS_TOPIC = "/station", "/sessions"
STREAMS: dict[type, str] = {Facts: "facts", Traffic: "wire", Chunk: "samples", DeviceError: "faults"}
SMALLEST_COMPRESSED_BYTES = 16_384
UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, msgpack.UnpackException, zstandard.ZstdError)

_SAMPLE_TYPES = {kind.__name__: kind for kind in get_args(Sample)}
_WAYS = {way.value: way for way in Way}  # quicker than a call of the enum

Document: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Header:
    """The first message."""

    release: str
    began_unix_ns: int
    began_s: float  # the same moment on the station's monotonic clock
    devices: Mapping[str, Document]  # the driver, trait and settings of each
    config: Document


@dataclass(frozen=True)
class Capture:
    """Which of a device's readings one request for a sample took."""

    device: str
    from_s: float
    to_s: float
    challenge: Document | None = None


@dataclass(frozen=True)
class Session:
    """An enrolment or a verification, with what came of it."""

    kind: str  # "enrol" or "verify"
    client: str
    began_s: float
    terms: Document  # what else it takes to hold it again
    captures: tuple[Capture, ...]
    outcome: Document


class Entry(NamedTuple):
    time_s: float  # on the station's monotonic clock
    device: str  # empty for a session
    content: Event | Session


def topic_of(device: str, kind: type) -> str:
    if kind is Session:
        return SESSIONS_TOPIC
    return f"/devices/{device}/{STREAMS[DeviceError if issubclass(kind, DeviceError) else kind]}"


def pack(content: Header | Event | Session | Sample) -> bytes:
    packed: bytes = msgpack.packb(content, default=_plain)
    return packed


def unpack(kind: type, payload: bytes) -> Any:
    """Raises one of UNREADABLE."""
    return _READERS[kind](msgpack.unpackb(payload, use_list=False))


def unpack_sample(payload: bytes) -> Sample:
    return _sample(msgpack.unpackb(payload, use_list=False))


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        data, layout = value.tobytes(), {"dtype": value.dtype.str, "shape": value.shape}
        if len(data) < SMALLEST_COMPRESSED_BYTES:
            return layout | {"data": data}
        return layout | {"zstd": zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Sample):
        return {"type": type(value).__name__, **vars(value)}
    if isinstance(value, DeviceError):
        return {"fault": value.fault, "cause": value.cause, "remedy": value.remedy}
    return vars(value) if hasattr(value, "__dataclass_fields__") else str(value)


def _array(fields: Document) -> NDArray[Any]:
    dtype = np.dtype(fields["dtype"])
    size = dtype.itemsize * math.prod(fields["shape"])
    if dtype.kind not in "fiu" or size > LARGEST_RECORD_BYTES:
        raise ValueError("not an array of numbers, or too large")
    if "zstd" in fields and zstandard.frame_content_size(fields["zstd"]) != size:
        raise ValueError("the array is not of its stated size")
    data = zstandard.decompress(fields["zstd"]) if "zstd" in fields else fields["data"]
    return np.frombuffer(data, dtype).reshape(fields["shape"]).copy()


def _sample(fields: Document) -> Sample:
    kind = _SAMPLE_TYPES[fields.pop("type")]
    sample: Sample = kind(**{name: _array(each) if isinstance(each, dict) else each for name, each in fields.items()})
    return sample


def _chunk(fields: Document) -> Chunk:
    uncorrected = _sample(fields["uncorrected"]) if fields["uncorrected"] else None
    times_s, lost = _array(fields["station_time_s"]), int(fields["lost"])
    chunk = Chunk(_sample(fields["sample"]), times_s, lost, fields["lost_is_exact"], uncorrected)
    if series_length(chunk.sample) not in (len(chunk), None):
        raise ValueError("readings and times differ in number")
    return chunk


def _session(fields: Document) -> Session:
    captures = tuple(Capture(**each) for each in fields.pop("captures"))
    return Session(**fields, captures=captures)


_READERS: dict[type, Callable[[Document], object]] = {
    Header: lambda fields: Header(**fields),
    Facts: lambda fields: Facts(**fields),
    Traffic: lambda fields: Traffic(fields["time_s"], _WAYS[fields["way"]], fields["channel"], fields["packets"]),
    Chunk: _chunk,
    DeviceError: lambda fields: DeviceError(Fault(fields["fault"]), fields["cause"], fields["remedy"]),
    Session: _session,
}
