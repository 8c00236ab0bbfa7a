"""Run the station on simulated devices with synthetic people while random faults strike it. Exits 1 on a breach."""

import argparse
import math
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.soak.checks import FULL_RUN_MINUTES, endurance, safety
from benchmarks.soak.faults import KINDS, plan_faults
from benchmarks.soak.run import soak
from benchmarks.soak.surroundings import MOSQUITTO
from biostation.drivers import DRIVERS

FAULTS_PER_MINUTE = 8
MOST_BREACHES_SHOWN = 20


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=FULL_RUN_MINUTES, help="of faults, after the enrolments")
    parser.add_argument("--seed", type=int, default=0, help="chooses the visits and the faults")
    arguments = parser.parse_args()
    minutes, seed = arguments.minutes, arguments.seed
    if not 0 < minutes < math.inf:
        parser.error("--minutes must be above 0")
    if not MOSQUITTO:
        parser.error("the soak starts a broker of its own; install Mosquitto")

    faults = plan_faults(seed, 60 * minutes, max(round(FAULTS_PER_MINUTE * minutes), len(KINDS)), DRIVERS.names())
    scratch = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"A soak of {minutes:g} minutes with seed {seed}. The station logs to {scratch}/station.log.\n", flush=True)
    logbook = soak(scratch, seed, faults)

    findings = safety(logbook) + endurance(logbook, minutes)
    print("| Check | Figures (synthetic people, simulated devices) | |\n|---|---|---|")
    for finding in findings:
        print(f"| {finding.check} | {finding.figures} | {'BREACHED' if finding.breaches else 'no breach'} |")
    breaches = [breach for finding in findings for breach in finding.breaches[:MOST_BREACHES_SHOWN]]
    if breaches:
        print("", *breaches, "The station's log is kept.", sep="\n")
        return 1
    shutil.rmtree(scratch)
    return 0


if __name__ == "__main__":
    sys.exit(main())
