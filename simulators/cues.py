"""Samples on their way to a simulator in another process. Each lies in a private file until it is taken."""

import io
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args
from urllib.parse import quote

import numpy as np

from biostation.core.samples import Sample
from biostation.core.storage import write_atomically

KINDS = {kind.__name__: kind for kind in get_args(Sample)}
FORMAT = 1


def put_cue(folder: Path, device: str, sample: Sample) -> None:
    content = io.BytesIO()
    values = {name: value for name, value in vars(sample).items() if value is not None}
    np.savez(content, _format=FORMAT, _kind=type(sample).__name__, **values)
    write_atomically(folder / f"{quote(device, safe='')}={time.monotonic_ns():020}.npz", content.getvalue())


def take_cues(folder: Path, device: str) -> Iterator[Sample]:
    for path in sorted(folder.glob(f"{quote(device, safe='')}=*.npz")):
        with suppress(FileNotFoundError):  # the simulation has ended
            with np.load(path) as file:
                values = {name: value if value.ndim else value.item() for name, value in file.items()}
            path.unlink()
            del values["_format"]
            kind = KINDS[values.pop("_kind")]
            yield kind(**dict.fromkeys(kind.__dataclass_fields__) | values)
