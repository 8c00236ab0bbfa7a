"""Samples on their way to a simulator in another process. Each lies in a private file until it is taken."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from biostation.core.samples import Sample
from biostation.core.storage import write_atomically

SUFFIX = ".cue1"  # with the format's version


def put_cue(folder: Path, device: str, sample: Sample) -> None:
    from biostation.simulators.recordings.entries import pack  # slow to import

    write_atomically(folder / f"{quote(device, safe='')}={time.monotonic_ns():020}{SUFFIX}", pack(sample))


def take_cues(folder: Path, device: str) -> Iterator[Sample]:
    for path in sorted(folder.glob(f"{quote(device, safe='')}=*{SUFFIX}")):
        from biostation.simulators.recordings.entries import unpack_sample  # slow to import

        with suppress(FileNotFoundError):  # the simulation has ended
            content = path.read_bytes()
            path.unlink()
            yield unpack_sample(content)
