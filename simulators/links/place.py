"""A device's name in the file system, which stays the same when it is plugged in again."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def new_place(name: str) -> Path:
    """Nothing is made yet."""
    return Path(tempfile.gettempdir(), f"biostation-{secrets.token_hex(6)}", name)


@contextmanager
def occupied(place: Path) -> Iterator[None]:
    """Inside the block there is a private folder round `place`."""
    place.parent.mkdir(mode=0o700)
    try:
        yield
    finally:
        shutil.rmtree(place.parent, ignore_errors=True)
