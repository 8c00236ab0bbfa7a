"""One program at a time uses a home's devices; another is told who has them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from biostation.core.errors import DeviceError, Fault

LOCK_NAME = "desk.lock"
HOLDER_NAME = "desk.holder"


@contextmanager
def desk_held(home: Path, holder: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and work on files never gets here

    try:
        held = FileLock(home / LOCK_NAME, blocking=False, thread_local=False).acquire()
    except Timeout:
        other = "another program"
        with suppress(OSError):
            other = (home / HOLDER_NAME).read_text(encoding="utf-8") or other
        remedy = "Wait until it is done. While the service runs, use its screen, HTTP or MQTT."
        raise DeviceError(Fault.BUSY, f"The desk is taken by {other}", remedy) from None
    with held:
        name_holder(home, holder)
        yield


def name_holder(home: Path, holder: str) -> None:
    with suppress(OSError):  # only a courtesy, so a full disk must not stop anything here
        (home / HOLDER_NAME).write_text(holder, encoding="utf-8")
