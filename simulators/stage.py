"""What a running simulation has laid on for a home. It is kept in files, so that every process sees the same."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock
from pydantic import Field

from biostation.core.config import Device
from biostation.core.errors import DeviceError, Fault, InputError
from biostation.core.settings.simulator import FaultStep
from biostation.core.storage import write_atomically
from biostation.core.validation import Strict

STAGE_NAME = "simulation"
SCENE_NAME = "scene.json"


class Scene(Strict):
    """It counts only while the process that began it lives, so a rig that crashes leaves no fault behind."""

    format: Literal[1] = 1
    process: tuple[int, float]  # its id and when it began
    devices: dict[str, Device] = Field(default_factory=dict)  # beside station.toml's, or in their place
    faults: dict[str, list[FaultStep]] = Field(default_factory=dict)  # timed by time.monotonic()
    person: int | None = 1  # who is at the desk
    seed: int = 0
    source: Path | None = None  # a data folder or a recording; None is synthetic people
    loop: bool = False


@dataclass(frozen=True)
class Stage:
    home: Path

    @property
    def folder(self) -> Path:
        return self.home / STAGE_NAME

    @property
    def cues(self) -> Path:
        return self.folder / "cues"

    def scene(self) -> Scene | None:
        """None unless a simulation runs."""
        with suppress(OSError, ValueError, psutil.Error):
            scene = Scene.model_validate(json.loads((self.folder / SCENE_NAME).read_bytes()))
            owner = psutil.Process(scene.process[0])
            if _identity(owner) == scene.process and owner.status() != psutil.STATUS_ZOMBIE:
                return scene
        return None

    def running_scene(self) -> Scene:
        if (scene := self.scene()) is None:
            raise InputError(f"No simulation runs in {self.home}", "Start `biostation simulate` first.")
        return scene

    @contextmanager
    def begun(self, **scene: Any) -> Iterator[None]:
        with self._locked():
            if running := self.scene():
                cause = f"A simulation already runs in {self.home}, as process {running.process[0]}"
                raise DeviceError(Fault.BUSY, cause, "End that one, or steer it.")
            shutil.rmtree(self.cues, ignore_errors=True)
            self._write(Scene(process=_identity(psutil.Process(os.getpid())), **scene))
        try:
            yield
        finally:
            with self._locked():
                (self.folder / SCENE_NAME).unlink(missing_ok=True)
                shutil.rmtree(self.cues, ignore_errors=True)

    def change(self, **changes: Any) -> None:
        with self._locked():
            self._write(self.running_scene().model_copy(update=changes))

    @contextmanager
    def editing_faults(self) -> Iterator[tuple[dict[str, list[FaultStep]], float]]:
        """Each device's steps, to be changed in place, and the time now."""
        with self._locked():
            scene = self.running_scene()
            yield scene.faults, time.monotonic()
            self._write(scene)

    def next_number(self, series: str) -> int:
        """Counts from 0, and goes on from one simulation to the next: a sample given twice would be a replay."""
        path = self.folder / "given.json"
        with self._locked():
            counts: dict[str, int] = json.loads(path.read_bytes())["counts"] if path.exists() else {}
            number = counts.get(series, 0)
            write_atomically(path, json.dumps({"format": 1, "counts": {**counts, series: number + 1}}).encode())
        return number

    def _locked(self) -> FileLock:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def _write(self, scene: Scene) -> None:
        write_atomically(self.folder / SCENE_NAME, json.dumps(scene.model_dump(), default=str).encode())


def _identity(process: psutil.Process) -> tuple[int, float]:
    """The start is counted from the boot, as the wall clock may be set."""
    return process.pid, round(process.create_time() - psutil.boot_time(), 2)
