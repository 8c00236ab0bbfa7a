"""`python -m tests.stored.make` writes what this release stores, of synthetic people. Commit it; never change it."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import biostation
from biostation.edge.modalities import TRAITS
from biostation.edge.vault.recovery import make_recovery_key
from tests.people import enrolment_of, visit_of

RELEASE = Path(__file__).with_name(biostation.__version__)
SETTINGS = """\
format = 1
name = "fixture"
key_file = "../vault.key"
default_activity = "loan"

[activities.loan]
target_fmr = 0.0001

[devices.hip]
driver = "mr100"
simulator = { speed = inf, flaws = { accelerometer_bias_g = [0.03, -0.02, 0.01] } }

[devices.pen]
driver = "neo-pen"
simulator = { speed = inf }
"""


def run(*arguments):
    subprocess.run([Path(sys.executable).with_name("biostation"), *arguments], check=True)


def make():
    Path("home").mkdir()
    Path("home/station.toml").write_text(SETTINGS)
    run("calibrate", "imu", "--device", "hip")
    run("enrol", "bo", "--id-checked", "--consent", "--operator", "teller")
    run("verify", "bo", "--record", "visit.mcap")
    with biostation.Station("home") as station:
        station.enrol("gone", enrolment_of(2, ["gait"]), id_checked=True, consent=True, operator="teller")
        Path("recovery.key").write_text(make_recovery_key(station.home.vault))
        run("backup", "--to", "backups")  # before the background models come, which would make it large
        station.erase("gone")
        run("backup", "--forget", "backups")
        station.enrol("Åsa", enrolment_of(1, TRAITS.names()), id_checked=True, consent=True, operator="teller")
        station.verify("Åsa", visit_of(1))
    run("calibrate", "thresholds", "--export", "pool.json")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(BIOSTATION_HOME="home", XDG_CONFIG_HOME=f"{scratch}/config", LOGNAME="engineer")
        make()
        shutil.copytree(scratch, RELEASE, ignore=shutil.ignore_patterns("*.lock", "desk.*", "loans", "simulation"))
