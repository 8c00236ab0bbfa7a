"""A part of a recording as a new one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from biostation.core.errors import DeviceError, InputError
from biostation.drivers.tap import Facts, Traffic, Way
from biostation.drivers.wire import opens_link
from biostation.simulators.recordings.entries import Entry
from biostation.simulators.recordings.recording import Recording
from biostation.simulators.recordings.writing import write_recording


def trim(
    recording: Recording, path: Path, *, from_s: float, to_s: float, devices: Sequence[str] = (), encrypt: bool = True
) -> None:
    """Times count from the recording's start. A session is kept only if all of it is."""
    if not 0 <= from_s < min(to_s, recording.duration_s):
        cause = f"{recording.path} lasts {recording.duration_s:.1f} s, and has nothing from {from_s:g} s to {to_s:g} s"
        raise InputError(cause, "Give --from and --to in seconds from its start, the smaller one first.")
    old, names = recording.header, recording.chosen(devices)
    start_s, end_s = old.began_s + from_s, old.began_s + to_s
    kept = {name: old.devices[name] for name in names}
    header = replace(old, began_unix_ns=old.began_unix_ns + round(1e9 * from_s), began_s=start_s, devices=kept)

    def entries() -> Iterator[Entry]:
        yield from _between(recording.entries(names), start_s, end_s)
        for session in recording.sessions:
            if start_s <= session.began_s and all(c.device in kept and c.to_s <= end_s for c in session.captures):
                yield Entry(session.began_s, "", session)

    write_recording(path, header, entries(), encrypt=encrypt)


def _between(entries: Iterable[Entry], start_s: float, end_s: float) -> Iterator[Entry]:
    """Each device's begin with the greeting that came before them, without which no driver would read them."""
    preludes: dict[str, _Prelude] = {}
    for entry in entries:
        if entry.time_s < start_s:
            preludes.setdefault(entry.device, _Prelude(start_s)).pass_over(entry)
        elif entry.time_s <= end_s:
            if prelude := preludes.pop(entry.device, None):
                yield from prelude.entries(entry.device)
            yield entry
    for device, prelude in preludes.items():  # it was silent all through the stretch
        yield from prelude.entries(device)


class _Prelude:
    def __init__(self, start_s: float) -> None:
        self._start_s = start_s
        self._kept: list[Entry] = []
        self._greeting = False

    def pass_over(self, entry: Entry) -> None:
        opens = isinstance(entry.content, Traffic) and opens_link(entry.content)
        if opens or isinstance(entry.content, DeviceError):
            self._kept, self._greeting = [], opens
        if self._greeting or isinstance(entry.content, Facts):
            self._kept.append(entry._replace(time_s=self._start_s))
            self._greeting = not isinstance(entry.content, Facts)

    def entries(self, device: str) -> list[Entry]:
        if self._greeting or not self._kept:
            return self._kept
        return [*self._kept, Entry(self._start_s, device, Traffic(self._start_s, Way.MISSED))]
