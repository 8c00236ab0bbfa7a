"""Failures of the computer around the station: its compiler cache, its threads, its boot and its sandbox."""

import dataclasses
import itertools
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from biostation.core.arrays import pack_arrays
from biostation.core.errors import SpoofSuspected, TryAgain
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.fingerprint import minutiae_of
from biostation.edge.modalities.fingerprint.matcher import MinutiaeMatcher
from biostation.edge.verifier.models import ModelStore
from biostation.simulators.mr100 import Mr100Simulator
from biostation.simulators.people.pen_motion import pen_motion
from biostation.workflows.demo.cast import SyntheticPerson
from tests.people import save
from tests.running_station import FREE_PORTS, wait_for
from tests.systemd.units import ROOT, directives
from tests.workflows.service.processes import BIOSTATION, PATIENCE_S, home_with, run_command, started

MAY_BE_MISSING = ("depth_mm", "quality")
KERNEL = """
from biostation.edge.kernels.compiler import kernel
from constants import FACTOR

print(kernel(lambda number: FACTOR * number)(2))
"""
FIRST_CLIENT = """
import math, sys
from numba.core.dispatcher import Dispatcher
from biostation.workflows.simulation.control import USUAL_DRIVERS
from biostation.workflows.service import running
from tests.running_station import *

def loaded():
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("biostation.edge.kernels.")]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(each, signature) for each in kernels for signature in each.signatures}

rig, visitors = Rig([*USUAL_DRIVERS, "metawear-pen"], math.inf), Visitors()
with throwaway_home(FREE_PORTS) as home, running(home, rig, person=(person := rig.person(visitors))) as service:
    when_ready = loaded()
    wait_for(lambda: all(health.state == "ready" for health in service.reception.devices()))
    station = RunningStation(service.reception, rig, visitors, person)
    print(station.enrol("a", traits=USUAL_DRIVERS).outcome, station.verify("a", person=1, activity="critical").outcome)
    print(station.enrol("b", traits=["metawear-pen"]).outcome, loaded() - when_ready)
"""


def output_of(command, cwd=ROOT, **environment):
    """None removes a variable."""
    environment = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    run = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=5 * PATIENCE_S)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "package").mkdir()
    (folder / "kernels.py").write_text(KERNEL)
    (folder / "constants.py").write_text("FACTOR = 3")
    return folder


@pytest.mark.parametrize("home", ["{package}/kernels.py/home", "nowhere"], ids=["unwritable", "invalid"])
def test_row_20_with_no_writable_home_kernels_run_and_nothing_is_written_beside_them(package, home):
    homeless = {"HOME": home.format(package=package), "XDG_CACHE_HOME": None, "NUMBA_CACHE_DIR": None}
    assert output_of([sys.executable, "-B", "kernels.py"], package, **homeless) == "6\n"
    assert sorted(path.name for path in package.iterdir()) == ["constants.py", "kernels.py"]


def test_row_21_a_command_repairs_a_truncated_cache(tmp_path):
    files = [save(SyntheticPerson(0).sample("signature", n), tmp_path / str(n)) for n in range(2)]
    (tmp_path / "enrol.csv").write_text(f"client,file\na,{files[0]}\n")
    (tmp_path / "probes.csv").write_text(f"file\n{files[1]}\n")
    score = [*BIOSTATION, "score", "signature", "--enrol", "enrol.csv", "--probes", "probes.csv"]
    scores = output_of(score, tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache")
    cached = list(tmp_path.glob("cache/*/*"))
    for file in cached:
        os.truncate(file, 100)
    assert output_of(score, tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") == scores
    assert min(file.stat().st_size for file in cached) > 100


def test_row_21_a_constant_that_changed_in_another_file_is_not_served_stale(package, tmp_path):
    command = [sys.executable, "-B", "kernels.py"]
    assert output_of(command, package, NUMBA_CACHE_DIR=tmp_path) == "6\n"
    (package / "constants.py").write_text("FACTOR = 4")
    assert output_of(command, package, NUMBA_CACHE_DIR=tmp_path) == "8\n"


def test_row_22_the_first_clients_wait_for_no_kernel():
    assert output_of([sys.executable, "-c", FIRST_CLIENT]) == "enrolled refer\nenrolled set()\n"


@pytest.mark.parametrize("trait", TRAITS.names())
def test_row_23_two_threads_at_once_get_the_score_of_one(trait, tmp_path):
    enrolled, probe = (SyntheticPerson(0).sample(trait, number) for number in range(2))
    matcher = ModelStore(tmp_path).default(TRAITS[trait], probe)
    template = matcher.enrol([matcher.extract(enrolled)])
    together = threading.Barrier(2)

    def score(_):
        together.wait(PATIENCE_S)
        return matcher.compare([template], matcher.extract(probe))[0]

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(score, range(8))) == {matcher.compare([template], matcher.extract(probe))[0]}


def samples_with_decimals():
    """Pictures are whole numbers, and have no NaN."""
    person = SyntheticPerson(0)
    yield from ((trait, person.sample(trait, 0)) for trait in ("signature", "voice", "gait", "face3d", "gaze"))
    yield "signature", pen_motion(person.sample("signature", 0), seed=0)
    matcher = MinutiaeMatcher.shipped()
    yield "fingerprint", minutiae_of(matcher.enrol([matcher.extract(person.sample("fingerprint", 0))]))[0]


def places_in(sample):
    """The start, the middle and the whole of each array of decimals."""
    for name, array in vars(sample).items():
        if isinstance(array, np.ndarray) and array.dtype.kind == "f":
            yield from ((name, place) for place in (0, array.size // 2, slice(None)))


def spoilt(sample, name, place, value):
    array = getattr(sample, name).copy()
    array.flat[place] = value
    return dataclasses.replace(sample, **{name: array})


def features_or_none(matcher, sample):
    with suppress(TryAgain, SpoofSuspected):
        return pack_arrays(matcher.extract(sample).arrays)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_row_24_nan_or_infinity_in_a_sample_is_refused_or_counts_as_no_reading(value):
    """Only a depth pixel and a vendor's quality figure have a "no reading", which is 0."""
    for trait, sample in samples_with_decimals():
        kinds = [kind for kind in TRAITS[trait].matchers if not kind.starts_untrained]
        matchers = [kind.shipped() for kind in kinds if isinstance(sample, kind.sample_types)]
        for matcher, (name, place) in itertools.product(matchers, places_in(sample)):
            expected = features_or_none(matcher, spoilt(sample, name, place, 0)) if name in MAY_BE_MISSING else None
            assert features_or_none(matcher, spoilt(sample, name, place, value)) == expected, (matcher.name, name)


def test_row_25_the_unit_never_gives_up_and_waits_for_nothing():
    unit = directives()
    assert (unit["Restart"], unit["StartLimitIntervalSec"], unit["RestartSec"]) == (["always"], ["0"], ["1"])
    assert not [key for key in unit if key.startswith(("Condition", "Assert", "Requi", "BindsTo"))]


@pytest.mark.skipif(not shutil.which("mosquitto"), reason="Mosquitto is not installed")
def test_row_25_a_device_and_a_broker_that_come_late_are_taken_up(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        config = f'[http]\nport = 0\n[mqtt]\nhost = "127.0.0.1"\nport = {port}\n'
        home = home_with(tmp_path / "home", f'{config}[devices.hip]\ndriver = "mr100"\nport = "{tmp_path}/port"\n')
        with started(run_command(home)) as station:
            wait_for(lambda: {"hip is faulty", "the broker does not answer"} <= set(station.health()["problems"]))
            reserved.close()
            with Mr100Simulator() as hip, started(["mosquitto", "-p", str(port)]):
                (tmp_path / "port").symlink_to(hip.settings["port"])
                wait_for(lambda: set(station.health()["problems"]) <= {"the clock is not synchronised"})


def can_make_a_sandbox():
    tools = all(map(shutil.which, ("systemd-analyze", "systemd-sysusers", "runuser", "unshare")))
    return tools and os.geteuid() == 0 and subprocess.run(["unshare", "--mount", "true"]).returncode == 0


@pytest.mark.skipif(not can_make_a_sandbox(), reason="it takes root, systemd's tools and a mount namespace")
def test_row_26_installed_by_the_manual_it_compiles_and_serves_inside_the_units_sandbox(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        tracker = f'[devices.eyes]\ndriver = "gazepoint"\nhost = "127.0.0.1"\nport = {deaf.getsockname()[1]}\n'
        (config := tmp_path / "station.toml").write_text(FREE_PORTS + tracker)
        with started(["unshare", "--mount", sys.executable, "-m", "tests.systemd.sandbox", config]) as station:
            assert station.addresses["client_screen"] == "/run/biostation/client-screen.url"
            station.hears("WATCHDOG=1")
            process = Path(f"/proc/{station.process.pid}")
            assert "Seccomp:\t2" in (process / "status").read_text()
            assert list((process / "root/var/cache/biostation/kernels").iterdir())
            wait_for(lambda: station.health()["devices"] == {"eyes": "faulty"})
            station.process.terminate()
            assert station.process.wait(PATIENCE_S) == 0
