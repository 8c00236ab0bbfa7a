"""Recording and replay: `python -m benchmarks.recording [--minutes 10] [--folder DIR]`.

All 13 devices are simulated in real time, in this process, and synthetic people keep using them. The recording is
encrypted, and needs about 0.2 GB a minute in DIR. Cameras run at their simulators' 6 frames a second.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psutil

from biostation.cli.output import print_table
from biostation.core.sealing import Key
from biostation.drivers import DRIVERS, Chunk, make_driver
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recorder, Recording, keys, replay
from biostation.simulators.recordings.replaying import has_wire
from biostation.workflows.simulation.people import sample_for

FASTEST_ASKED = 100  # times real time
MOST_GROWTH_MB = 20
CHECK_S = 0.05
PRESENT_EVERY_S = 20.0
VIDEO = ("colour-camera", "infrared-camera", "realsense", "palmsecure")


def record_all(path: Path, seconds: float) -> tuple[Counter[str], list[float]]:
    """The readings that each driver gave to its reader, and the process's memory in MB each second."""
    read: Counter[str] = Counter()
    memory_mb: list[float] = []
    with ExitStack() as resources:
        simulators = {name: resources.enter_context(SIMULATORS[name]()) for name in DRIVERS.names()}
        drivers = {name: make_driver(name, simulator.settings) for name, simulator in simulators.items()}
        samples = {name: sample_for(simulators[name].plays, driver.trait) for name, driver in drivers.items()}
        resources.enter_context(Recorder(path, {name: (name, driver) for name, driver in drivers.items()}))
        for driver in drivers.values():
            resources.enter_context(driver)
        began_s, rounds = time.monotonic(), 0
        while (elapsed_s := time.monotonic() - began_s) < seconds:
            if elapsed_s >= rounds * PRESENT_EVERY_S:
                rounds += 1
                for name, simulator in simulators.items():
                    simulator.present(samples[name])
            for name, driver in drivers.items():
                while (chunk := driver.read(0)) is not None:
                    read[name] += len(chunk)
            if elapsed_s >= len(memory_mb):
                memory_mb.append(psutil.Process().memory_info().rss / 1e6)
            time.sleep(CHECK_S)
    return read, memory_mb


def replay_speed(recording: Recording, device: str) -> tuple[int, float]:
    """The readings, and how many times faster than real time they came, by CPU time."""
    began_s = time.process_time()
    readings = sum(len(event) for event in replay(recording, device) if isinstance(event, Chunk))
    return readings, recording.duration_s / (time.process_time() - began_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    os.environ[keys.KEY_VARIABLE] = keys.spelled(Key.generate())
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        read, memory_mb = record_all(path := Path(scratch, "all.mcap"), 60 * arguments.minutes)
        recording, rows, missed, speeds = Recording(path), [], False, []
        for device in recording.devices:
            tally, (replayed, speed) = recording.tally(device), replay_speed(recording, device)
            missed |= bool(tally.lost or tally.gaps or tally.faults) or not read[device] <= tally.readings == replayed
            speeds += [] if device in VIDEO else [speed]
            source = "bytes" if has_wire(recording, device) else "frames"
            rows.append([device, read[device], tally.readings, replayed, tally.lost, tally.gaps, source, round(speed)])
        print_table(("device", "read", "recorded", "replayed", "lost", "gaps", "from", "x real time"), rows)
        print(f"{recording.duration_s:.0f} s, {path.stat().st_size / 1e6:.0f} MB")
    print(f"Without video: the slowest {min(speeds):.0f} x, all on one core {1 / sum(1 / s for s in speeds):.0f} x")
    second, last = (
        statistics.median(memory_mb[len(memory_mb) * n // 4 : len(memory_mb) * (n + 1) // 4]) for n in (1, 3)
    )
    print(f"Median memory: {second:.0f} MB in the second quarter, {last:.0f} MB in the last")
    raise SystemExit(missed or min(speeds) < FASTEST_ASKED or last - second > MOST_GROWTH_MB)


if __name__ == "__main__":
    main()
