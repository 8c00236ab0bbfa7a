"""The MCAP file. It has no MCAP chunks, so that a crash costs at most one message and a reader can leap over video."""

import heapq
import io
import itertools
import os
import secrets
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Channel, Metadata
from mcap.writer import MCAP0_MAGIC, Writer

from biostation.core.errors import InputError
from biostation.core.sealing import NONCE_BYTES, Key
from biostation.simulators.recordings import keys

FORMAT = 1
PROFILE = "biostation"
PLAIN, SEALED = "msgpack", "msgpack+aes-256-gcm"
LARGEST_RECORD_BYTES = 256_000_000

_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_MESSAGE_RECORD = struct.Struct(_RECORD.format + _MESSAGE.format[1:])
_MESSAGE_OPCODE = int(Opcode.MESSAGE)
_UNWRITTEN = 0  # no opcode: after a power cut, a file may end in zeros


def is_recording(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: the recording is damaged or was altered", "Copy it again from where it was made.")


class FileWriter:
    """Never overwrites. Each message is sealed alone, bound to its topic, its time and its place in the file."""

    def __init__(self, path: Path, *, encrypt: bool) -> None:
        label = {"format": str(FORMAT)}
        self._cipher = None
        if encrypt:
            key = keys.own_key(keys.user_key(), salt := secrets.token_hex(16))
            label |= {"salt": salt, "proof": keys.proof_of(key)}
            self._cipher = _cipher_of(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}", "Name a new file in a folder that you can write.") from None
        self._writer = Writer(self._file, use_chunking=False)
        self._writer.start(PROFILE)
        self._writer.add_metadata(PROFILE, label)
        self._channels: dict[str, int] = {}
        self._count = 0

    def write(self, topic: str, unix_ns: int, payload: bytes) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, SEALED if self._cipher else PLAIN, 0)
        if self._cipher:
            payload = self._cipher.encrypt(self._count.to_bytes(NONCE_BYTES), payload, _context(topic, unix_ns))
        self._writer.add_message(self._channels[topic], unix_ns, payload, unix_ns, self._count)
        self._count += 1

    def flush(self) -> None:
        self._file.flush()

    def sync(self) -> None:
        self.flush()
        os.fsync(self._file.fileno())

    def close(self, *, whole: bool) -> None:
        """A file that is not `whole` is left without its end, as after a crash."""
        with self._file:
            if whole:
                self._writer.finish()  # type: ignore[no-untyped-call]
            self.sync()


class _Index(NamedTuple):
    places: Mapping[str, Sequence[int]]  # of each topic's messages in the file, at 8 bytes a message
    latest_ns: int


class FileReader:
    """Walks the records by itself: the library's reader loads every one, and gives a cut message as a whole one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        label = self._label()
        if label.get("format") != str(FORMAT):
            cause = f"{path}: the recording is in format {label.get('format')}, and this release reads format {FORMAT}"
            raise InputError(cause, "Upgrade biostation.")
        self.key = keys.key_that_opens(path, label["salt"], label.get("proof", "")) if "salt" in label else None
        self._cipher = _cipher_of(self.key) if self.key else None

    def is_whole(self) -> bool:
        with self._opened() as file:
            file.seek(-len(MCAP0_MAGIC), os.SEEK_END)
            return file.read() == MCAP0_MAGIC

    def latest_ns(self) -> int:
        return self._index.latest_ns

    def first(self, topic: str) -> bytes | None:
        """Its first payload, without a walk through the whole file."""
        with self._opened() as file:
            places = (place for place, found, _ in _messages(file) if found == topic)
            return next((self._read(file, place, topic)[1] for place in places), None)

    def messages(self, topics: Iterable[str]) -> Iterator[tuple[str, int, bytes]]:
        """The topic, time and payload of each whole message, in the order of writing."""
        listed = [zip(self._index.places.get(topic, ()), itertools.repeat(topic)) for topic in topics]
        with self._opened() as file:
            for place, topic in heapq.merge(*listed):
                unix_ns, payload = self._read(file, place, topic)
                yield topic, unix_ns, payload

    @cached_property
    def _index(self) -> _Index:
        places: defaultdict[str, array[int]] = defaultdict(lambda: array("Q"))
        latest_ns = 0
        with self._opened() as file:
            for place, topic, unix_ns in _messages(file):
                places[topic].append(place)
                latest_ns = max(latest_ns, unix_ns)
        return _Index(dict(places), latest_ns)

    def _read(self, file: BinaryIO, place: int, topic: str) -> tuple[int, bytes]:
        file.seek(place)
        _, length, _, number, unix_ns, _ = _MESSAGE_RECORD.unpack(file.read(_MESSAGE_RECORD.size))
        payload = file.read(length - _MESSAGE.size)
        if self._cipher:
            payload = self._cipher.decrypt(number.to_bytes(NONCE_BYTES), payload, _context(topic, unix_ns))
        return unix_ns, payload

    def _label(self) -> dict[str, str]:
        with self._opened() as file:
            if file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC:
                for _, opcode, length in _records(file):
                    if opcode == Opcode.METADATA and (found := Metadata.read(_body(file, length))).name == PROFILE:
                        return dict(found.metadata)
        cause = f"{self.path}: not a biostation recording, or cut off before its first record"
        raise InputError(cause, "Give a file that `biostation record` or `biostation recordings import` made.")

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}", "Check the file's name and permissions.") from None
        except (InvalidTag, McapError, struct.error, ValueError, KeyError):
            raise damaged(self.path) from None


def _records(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """The place, opcode and length of each whole record, with the file at its body."""
    size, start = os.fstat(file.fileno()).st_size, len(MCAP0_MAGIC)
    file.seek(max(0, size - len(MCAP0_MAGIC)))
    finished = size > start and file.read() == MCAP0_MAGIC
    while start + _RECORD.size <= size:
        file.seek(start)
        opcode, length = _RECORD.unpack(file.read(_RECORD.size))
        place, start = start, start + _RECORD.size + length
        if opcode == Opcode.DATA_END:
            return
        if opcode == _UNWRITTEN or start > size or length > LARGEST_RECORD_BYTES:
            break
        yield place, opcode, length
    if finished:
        raise ValueError("the records of a finished file do not lead to its end")


def _messages(file: BinaryIO) -> Iterator[tuple[int, str, int]]:
    """The place, topic and time of each message."""
    topics: dict[int, str] = {}
    number = 0
    for place, opcode, length in _records(file):
        if opcode == _MESSAGE_OPCODE:
            channel, sequence, unix_ns, _ = _MESSAGE.unpack(file.read(min(length, _MESSAGE.size)))
            if sequence != number:
                raise ValueError("a message is missing")
            yield place, topics[channel], unix_ns
            number += 1
        elif opcode == Opcode.CHANNEL:
            found = Channel.read(_body(file, length))
            topics[found.id] = found.topic


def _body(file: BinaryIO, length: int) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(file.read(length)))


def _cipher_of(key: Key) -> AESGCM:
    """The key serves one file, so a message's number is a safe nonce."""
    return AESGCM(key.derive("messages").secret)


def _context(topic: str, unix_ns: int) -> bytes:
    return unix_ns.to_bytes(8) + topic.encode()
