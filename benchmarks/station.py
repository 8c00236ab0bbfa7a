"""The whole station's figures, with one simulated device for each trait and a synthetic person at the desk."""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import soundfile

from benchmarks.soak.gauges import Streaming
from benchmarks.soak.stage import Setting
from benchmarks.soak.station_process import StationProcess, make_home
from benchmarks.soak.teller import Teller
from biostation.drivers import DRIVERS
from biostation.edge.modalities import TRAITS
from biostation.edge.sessions.messages import Verdict
from biostation.simulators.people.face import face
from biostation.simulators.people.signature import signature
from biostation.simulators.people.voice import voice
from biostation.workflows.simulation.control import USUAL_DRIVERS

DECISION_MS, CORES, PSS_MB, READY_S, COMMAND_S = 100, 0.5, 1000, 3.0, 1.5
SESSION_SPEED = 12.0  # of the recordings; the streams are measured in real time
CAMERA_HZ = 30
STREAMED_S = 15.0
REPEATS = 5
ROUNDS = {1: 4, 2: 1}  # by the number of sources in a session: how often each combination is given
CLIENT = "client"
TABLES = """
[mqtt]
port = 0
[activities]
sources-1 = {target_fmr = 0.1, sources = 1}
sources-2 = {target_fmr = 0.01, sources = 2}
"""


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "missed", None: ""}[self.met]
        return f"| {self.name} | {self.measured} | {self.target} | {verdict} |"


def decisions(station: StationProcess, teller: Teller) -> Iterator[Figure]:
    """Each source alone, so that each comes last; every pair; and the critical activity with all devices."""
    traits = [DRIVERS[device].trait for device in USUAL_DRIVERS]
    sources = list(dict.fromkeys(TRAITS[trait].source for trait in traits))
    sessions = [
        (f"sources-{count}", chosen)
        for count, rounds in ROUNDS.items()
        for chosen in itertools.combinations(sources, count)
        for _ in range(rounds)
    ]
    sessions += [("critical", tuple(sources))] * 2 * len(sources)
    station.order("start_stopwatch")
    switched_on, accepted = set(traits), 0
    for number, (activity, chosen) in enumerate(sessions):
        wanted = {trait for trait in traits if TRAITS[trait].source in chosen}
        for trait in switched_on ^ wanted:
            teller.switch(trait, enabled=trait in wanted)
        switched_on = wanted
        station.seat(0)
        teller.start("verify", {"reference": (reference := f"visit-{number}"), "client": CLIENT, "activity": activity})
        if teller.await_result(reference).outcome is Verdict.ACCEPT:
            accepted += 1
        else:
            teller.rule(reference, approve=True)
    yield from _latencies(station.order("laps"), accepted)


def _latencies(laps: Sequence[tuple[str, float]], accepted: int) -> Iterator[Figure]:
    p50_ms, p95_ms = 1000 * np.percentile([seconds for _, seconds in laps], [50, 95])
    name = f"Last sample to stored decision ({len(laps)} sessions, {accepted} accepted)"
    yield Figure(name, f"p50 {p50_ms:.0f} ms, p95 {p95_ms:.0f} ms", f"p95 {DECISION_MS} ms", p95_ms <= DECISION_MS)
    for trait in TRAITS.names():
        if times_ms := [1000 * seconds for last, seconds in laps if last == trait]:
            measured = f"p50 {statistics.median(times_ms):.0f} ms, at most {max(times_ms):.0f} ms"
            yield Figure(f"… when {trait} came last ({len(times_ms)})", measured)


def starts(station: StationProcess) -> Iterator[Figure]:
    """After SIGKILL, with the embedded broker. Importing the simulators is counted."""
    ready_s, devices_s = [], []
    for _ in range(REPEATS):
        station.kill_and_restart()
        ready_s.append(station.ready_after_s)
        station.await_devices()
        devices_s.append(time.monotonic() - station.started_s)
    yield _timed("Start to READY=1", ready_s, READY_S)
    yield _timed("Start to all devices ready", devices_s, READY_S)


def streams(station: StationProcess) -> Iterator[Figure]:
    streaming: Streaming = station.order("stream", STREAMED_S)
    cores, pss_mb = streaming.cores, streaming.pss_bytes / 1e6
    yield Figure("CPU, all devices streaming", f"{cores:.2f} of a core", f"{CORES}", cores <= CORES)
    yield Figure("PSS, with the simulators' memory", f"{pss_mb:.0f} MB", f"{PSS_MB} MB", pss_mb <= PSS_MB)
    whole = not streaming.lost and not streaming.restarts and all(streaming.readings.values())
    measured = f"{streaming.lost} in {STREAMED_S:.0f} s; {streaming.restarts} devices restarted"
    yield Figure("Readings lost", measured, "none", whole)
    rates = (f"{device} {count / STREAMED_S:.1f}" for device, count in streaming.readings.items())
    yield Figure("… readings a second that arrived", ", ".join(rates))


def command(scratch: Path) -> Figure:
    """Each run has new samples, or it would meet a replay. The first only fills the caches."""
    make_home(home := scratch / "files-home", scratch / "files.key", "")

    def seconds(*arguments: str) -> float:
        began_s = time.monotonic()
        program = Path(sys.executable).with_name("biostation")
        subprocess.run([program, "--home", home, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - began_s

    enrolled = TRAITS["signature"].enrolment_samples
    files = [_sample_files(scratch, number) for number in range(enrolled + 1 + REPEATS)]
    seconds("enrol", CLIENT, "--id-checked", "--consent", *itertools.chain(*files[:enrolled]))
    times_s = [seconds("verify", CLIENT, *given) for given in files[enrolled:]]
    return _timed("`biostation verify --from`: signature, voice and face", times_s[1:], COMMAND_S)


def _sample_files(folder: Path, number: int) -> list[str]:
    table, sound, photo = (folder / f"{number}.{suffix}" for suffix in ("csv", "wav", "png"))
    trace, audio = signature(0, number), voice(0, number)
    assert trace.pressure is not None
    columns = np.column_stack([trace.time_s, trace.position, trace.pressure])
    np.savetxt(table, columns, "%.6f", ",", header="time_s,x,y,pressure", comments="")
    soundfile.write(sound, audio.waveform, audio.rate_hz)
    cv2.imwrite(str(photo), face(0, number).pixels)
    return [f"--from=signature={table}", f"--from=voice={sound}", f"--from=face={photo}"]


def _timed(name: str, times_s: Sequence[float], target_s: float) -> Figure:
    median_s = statistics.median(times_s)
    measured = f"median of {len(times_s)}: {median_s:.2f} s, at most {max(times_s):.2f} s"
    return Figure(name, measured, f"{target_s} s", median_s <= target_s)


def figures(scratch: Path) -> Iterator[Figure]:
    credential = make_home(home := scratch / "home", scratch / "vault.key", TABLES)
    with (
        StationProcess(Setting(home, USUAL_DRIVERS, SESSION_SPEED), scratch) as station,
        closing(Teller(station, credential)) as teller,
    ):
        station.await_devices()
        teller.enrol(CLIENT, USUAL_DRIVERS)
        yield from decisions(station, teller)
    with StationProcess(Setting(home, USUAL_DRIVERS, 1.0, CAMERA_HZ), scratch) as station:
        yield from starts(station)
        yield from streams(station)
    yield command(scratch)


def main() -> None:
    argparse.ArgumentParser(prog="python -m benchmarks.station", description=__doc__).parse_args()
    print("| Figure (simulated devices, synthetic person) | Measured | Target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="station-") as scratch:
        for figure in figures(Path(scratch)):
            print(figure, flush=True)


if __name__ == "__main__":
    main()
