"""Options and fixtures. Every pytest run loads this module, so it imports nothing until a fixture is used."""

import math
import re
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from biostation.edge.station.attendant import Attendant
    from biostation.workflows.power import Power
    from biostation.workflows.station import Station
    from biostation.workflows.testing.broker import Broker
    from biostation.workflows.testing.clock import RigClock
    from biostation.workflows.testing.device import RigDevice
    from biostation.workflows.testing.rig import StationRig

TRAITS = ("signature", "voice", "gait", "face", "face3d", "gaze", "vein", "fingerprint")
USUAL_TRAITS = ("signature", "gait")
LONGEST_FILE_NAME = 180
RECORDING = pytest.StashKey[Path]()  # where the test's recording goes if it fails
FAILED = pytest.StashKey[bool]()

RigMaker = Callable[..., AbstractContextManager["StationRig"]]


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("biostation").addoption
    add("--rig-bench", type=Path, metavar="HOME", help="use the devices of this station's home instead of simulators")
    add("--rig-missing", choices=("fail", "skip"), default="fail", help="what a missing device does to a test")
    add("--rig-power", metavar="COMMAND", help="switches a device's power, as in './usb-power {device} {state}'")
    add("--rig-seed", type=int, default=0, help="of the synthetic people, the faults and the gaze challenge")
    add("--rig-speed", type=float, default=math.inf, help="of the simulators: 1 is real time (default: flat out)")
    add("--rig-data", type=Path, metavar="PATH", help="a data folder or a recording, in place of synthetic people")
    add("--rig-failures", type=Path, default=Path("rig-failures"), metavar="DIR", help="for failed tests' recordings")
    add("--rig-unencrypted", action="store_true", help="leave those recordings unencrypted")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "devices(*names): the traits, drivers or devices of the test's biostation")


@pytest.hookimpl(hookwrapper=True)  # the older form, which every pytest takes
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and RECORDING in item.stash:
        item.stash[FAILED] = True
        item.user_properties.append(("recording", str(item.stash[RECORDING])))
        report.sections.append(("biostation", f"The devices' recording is {item.stash[RECORDING]}"))


@pytest.fixture(scope="session")
def usb_power(pytestconfig: pytest.Config) -> "Power | None":
    """Override it with a function (device, on) that switches a real device. The default runs --rig-power."""
    from biostation.workflows.power import PowerCommand

    return PowerCommand(command) if (command := pytestconfig.getoption("rig_power")) else None


@pytest.fixture(scope="session")
def bench_attendant(pytestconfig: pytest.Config) -> "Attendant":
    """Override it with what guides the person or the robot at the bench. The default prints each prompt."""
    from biostation.workflows.testing.prompter import Prompter

    return Prompter(pytestconfig)


@pytest.fixture(scope="session")
def vault_snapshot() -> Path | None:
    """Override it with a test home, of which each test then gets a copy. The default is an empty vault."""
    return None


@pytest.fixture
def station_settings() -> dict[str, Any]:
    """Override it with tables of station.toml."""
    return {}


@pytest.fixture(scope="session")
def make_rig(
    pytestconfig: pytest.Config,
    tmp_path_factory: pytest.TempPathFactory,
    usb_power: "Power | None",
    bench_attendant: "Attendant",
) -> RigMaker:
    """`with make_rig("signature", "gait") as rig` fills a snapshot: afterwards, `rig.home` is one."""
    from biostation.core.errors import BiostationError
    from biostation.workflows.testing.bench import Bench, Missing
    from biostation.workflows.testing.rig import rig_in

    option = pytestconfig.option
    bench = Bench(option.rig_bench, option.rig_seed, option.rig_speed, option.rig_data, usb_power, bench_attendant)

    @contextmanager
    def make(*devices: str, snapshot: Path | None = None, settings: Any = None) -> Iterator["StationRig"]:
        started = False
        try:
            with rig_in(
                tmp_path_factory.mktemp("rig"), bench, devices or USUAL_TRAITS, snapshot, settings or {}
            ) as rig:
                started = True
                yield rig
        except BiostationError as error:
            if started:
                raise
            if isinstance(error, Missing) and option.rig_missing == "skip":
                pytest.skip(str(error))
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    return make


@pytest.fixture
def rig(
    request: pytest.FixtureRequest, make_rig: RigMaker, vault_snapshot: Path | None, station_settings: dict[str, Any]
) -> Iterator["StationRig"]:
    """This test's own station. It has the devices of the `devices` marker, and those whose fixtures the test uses."""
    item, option = request.node, request.config.option
    marked = [name for marker in item.iter_markers("devices") for name in marker.args]
    used = [trait for trait in TRAITS if f"{trait}_device" in request.fixturenames]
    name = re.sub(r"[^\w.-]+", "-", item.nodeid)[-LONGEST_FILE_NAME:].strip("-.")
    with make_rig(*marked, *used, snapshot=vault_snapshot, settings=station_settings) as rig:
        draft = rig.home.parent / "recording.mcap"
        try:
            with rig.recorded(draft, encrypt=not option.rig_unencrypted):
                item.stash[RECORDING] = kept = (
                    request.config.invocation_params.dir / option.rig_failures / f"{name}.mcap"
                )
                yield rig
            if item.stash.get(FAILED, False):
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(draft, kept)
        finally:
            draft.unlink(missing_ok=True)


@pytest.fixture
def station(rig: "StationRig") -> "Station":
    """A biostation.Station on the rig's devices."""
    return rig.station


@pytest.fixture
def station_clock(rig: "StationRig") -> "RigClock":
    """The station's time of day, to set, advance or stop."""
    return rig.clock


@pytest.fixture
def broker(rig: "StationRig") -> Iterator["Broker"]:
    """The station as an MQTT service on a broker of its own, and a teller application that is connected to it."""
    from biostation.workflows.testing.broker import serving

    with serving(rig.station.home, rig.desk) as broker:
        yield broker


def _device_fixture(trait: str) -> object:
    def device(rig: "StationRig") -> "RigDevice":
        return rig.device(trait)

    device.__doc__ = f"The rig's device for the trait {trait}."
    return pytest.fixture(device, name=f"{trait}_device")


globals().update({f"{trait}_device": _device_fixture(trait) for trait in TRAITS})
