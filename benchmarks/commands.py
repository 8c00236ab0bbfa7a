"""Time whole commands and their peak memory, on an input of the usual size and on one ten times as large."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from biostation.calibration.cohort import list_cohort
from biostation.edge.modalities import TRAITS
from biostation.workflows.demo.cast import PUBLIC_SETS

COMMAND = Path(sys.executable).with_name("biostation")
CLIENTS, PROBES = 10, 30


def timed(arguments: Sequence[object], statuses: Sequence[int] = (0,)) -> str:
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([COMMAND, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"biostation {' '.join(map(str, arguments))} failed")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB"


def listed(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def trait_rows(data: Path, scratch: Path) -> Iterator[list[str]]:
    for name, public_set in PUBLIC_SETS.items():
        trait, count = TRAITS[name], TRAITS[name].enrolment_samples
        people = [p for p in list_cohort(data / public_set, trait) if p.name[-1].isdigit()][:CLIENTS]
        enrolled = [(person.name, file) for person in people for file in person.genuine[:count]]
        others = [(file,) for person in people for file in person.genuine[count:]]
        enrol_list = listed(scratch / "enrol.csv", ("client", "file"), enrolled)
        yield [
            name,
            timed(["enrol", name, "--id-checked", "--consent", *(f"--from={name}={f}" for _, f in enrolled[:count])]),
            timed(["verify", name, f"--from={name}={others[0][0]}"], statuses=[1]),  # one trait is too few to accept
            *(
                timed(
                    ["score", name, "--enrol", enrol_list, "--probes", listed(scratch / "probes.csv", ["file"], rows)]
                )
                for rows in ((others * size)[:size] for size in (PROBES, 10 * PROBES))
            ),
        ]


def tool_rows(data: Path, scratch: Path) -> Iterator[list[str]]:
    """The tools of installers, engineers and rigs, on a simulated station of eight devices."""
    home, recording = ("--home", scratch / "simulated"), scratch / "all.mcap"
    scores, report = data / "scores-bssr1" / "bssr1-set1.npz", ("--report", scratch / "report.html")
    jobs: dict[str, list[object]] = {
        "`setup --simulated`": ["setup", "--simulated", *home],
        "`calibrate all`": ["calibrate", "all", *home],
        "`calibrate imu`, a real session": [
            "calibrate",
            "imu",
            "--from",
            data / "imu-calibration/s003/multi-position.csv",
        ],
        "`doctor --report`": ["doctor", *report, *home],
        "`bundle`": ["bundle", scratch / "bundle.zip", *home],
        "`backup`": ["backup", "--to", scratch / "backups", *home],
        "`record`, 10 s": ["record", recording, "--seconds", 10, *home],
        "`recordings plot`": ["recordings", "plot", recording, scratch / "plot.html"],
        "`recordings export`": ["recordings", "export", recording, scratch / "export"],
        "`evaluate`, 4 x 267,289 scores, one rule": ["evaluate", scores, "--method", "likelihood-ratio"],
        "`evaluate --report`, every method": ["evaluate", scores, *report],
    }
    for name, arguments in jobs.items():
        yield [name, timed(arguments)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of real recordings")
    data = parser.parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        places = {"BIOSTATION_HOME": "home", "BIOSTATION_KEY_FILE": "key", "NUMBA_CACHE_DIR": "numba"}
        places |= {"XDG_CONFIG_HOME": "config"}
        os.environ.update({name: f"{scratch}/{place}" for name, place in places.items()})
        print("| Command | Time and peak memory |\n|-|-|")
        print("| `demo`, with an empty Numba cache |", timed(["demo"]), "|")
        print("| `demo` |", timed(["demo"]), "|")
        print("| `--help` |", timed(["--help"]), "|", flush=True)
        rows = list(trait_rows(data, Path(scratch)))
        print("| `train voice`, 36 people |", timed(["train", "voice", data / "voice-digits"]), "|")
        print("| `train face`, 40 people |", timed(["train", "face", data / "face-orl"]), "|")
        del os.environ["BIOSTATION_KEY_FILE"]
        for cells in tool_rows(data, Path(scratch)):
            print(f"| {' | '.join(cells)} |", flush=True)
        print(
            f"\n| Trait | `enrol` | `verify` | `score`, {CLIENTS} clients x {PROBES} probes | x {10 * PROBES} probes |"
        )
        print("|-|-|-|-|-|", *(f"| {' | '.join(cells)} |" for cells in rows), sep="\n")


if __name__ == "__main__":
    main()
