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


def check_readings(recording: Recording, read: Counter[str]) -> bool:
    """Whether nothing was lost, and the devices without video replay fast enough together."""
    rows, speeds = [], []
    lost = unrecorded = unreplayed = gaps = faults = 0
    for device in recording.devices:
        tally, (replayed, speed) = recording.tally(device), replay_speed(recording, device)
        lost, gaps, faults = lost + tally.lost, gaps + tally.gaps, faults + len(tally.faults)
        unrecorded += max(0, read[device] - tally.readings)  # the last few are recorded, and never read
        unreplayed += abs(tally.readings - replayed)
        speeds += [] if device in VIDEO else [speed]
        source = "bytes" if has_wire(recording, device) else "frames"
        rows.append([device, read[device], tally.readings, replayed, tally.lost, tally.gaps, source, round(speed)])
    together = 1 / sum(1 / speed for speed in speeds)
    print_table(("device", "read", "recorded", "replayed", "lost", "gaps", "from", "x real time"), rows)
    print(f"{recording.duration_s:.0f} s, {recording.path.stat().st_size / 1e6:.0f} MB, {gaps} gaps, {faults} faults")
    print(f"Lost readings: {lost} by the drivers, {unrecorded} in recording, {unreplayed} in replay")
    print(f"Replay without video: the slowest {min(speeds):.0f} x, all {len(speeds)} on one core {together:.0f} x")
    return not any((lost, unrecorded, unreplayed, gaps, faults)) and together >= FASTEST_ASKED


def check_memory(memory_mb: list[float]) -> bool:
    """Whether it stayed flat. Each level is the median of a tenth of the run."""
    tenth = max(1, len(memory_mb) // 10)
    firsts = 0, (len(memory_mb) - tenth) // 2, len(memory_mb) - tenth
    start, middle, end = (statistics.median(memory_mb[first : first + tenth]) for first in firsts)
    slope = 60 * statistics.linear_regression(range(tenth, len(memory_mb)), memory_mb[tenth:]).slope
    print(f"Memory: {start:.1f} MB at the start, {middle:.1f} MB in the middle, {end:.1f} MB at the end")
    print(f"Its slope after the first tenth: {slope:+.2f} MB a minute. Its peak: {max(memory_mb):.1f} MB")
    return end - start <= MOST_GROWTH_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--folder", type=Path)
    arguments = parser.parse_args()
    os.environ[keys.KEY_VARIABLE] = keys.spelled(Key.generate())
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        read, memory_mb = record_all(path := Path(scratch, "all.mcap"), 60 * arguments.minutes)
        passed = [check_readings(Recording(path), read), check_memory(memory_mb)]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
