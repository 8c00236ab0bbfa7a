"""Faults that are planted in the home, the certificates, the broker and the clock."""

import shutil
import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from benchmarks.doctor import FREE_PORTS, device_table
from biostation.calibration.diagnosis import computer
from biostation.drivers.corrections import CalibrationStore, Check, Sensor, SensorCalibration
from biostation.drivers.corrections.series import PenCorrection
from biostation.edge.modalities import TRAITS
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.workflows.doctor import examine
from tests.edge.mqtt.peers import Certificates, Mosquitto, free_port

CHECKS = "[checks]\nlisten_s = 2\nleast_free_gb = 0.1\ncertificate_days = 10\n"
PEN = device_table("pen", "neo-pen")


@pytest.fixture
def home(tmp_path):
    opened = Home.open(tmp_path / "home")
    opened.vault.close()
    return opened


def only_finding(home, config=FREE_PORTS, checks=CHECKS):
    """What is raised, apart from the station's having no device."""
    (home.folder / "station.toml").write_text(config + checks)
    raised = [each for each in examine(home.folder).raised if (each.subject, each.check) != ("station", "presence")]
    assert all(each.remedy for each in raised)
    return " | ".join(f"{each.verdict} {each.check}: {each.cause}" for each in raised)


def test_a_mistyped_setting(home):
    assert only_finding(home, "nmae = 'x'\n").startswith("fail configuration: ")
    assert "boud" in only_finding(home, FREE_PORTS + '[devices.hip]\ndriver = "mr100"\nport = "none"\nboud = 1\n')


def test_a_key_that_others_can_read_or_that_is_gone(home):
    home.vault.key_file.chmod(0o644)
    assert only_finding(home) == f"fail vault: The key file {home.vault.key_file} is open to other users"
    home.vault.key_file.unlink()
    assert only_finding(home).startswith(f"fail vault: The key file {home.vault.key_file} cannot be read")


def test_a_fusion_rule_that_is_not_installed(home):
    assert only_finding(home, FREE_PORTS + '[fusion]\nrule = "logistic"\n').startswith("fail models: ")


def test_a_damaged_model(home):
    ModelStore(home.folder).keep(model := TRAITS["gait"].matchers[0].shipped())
    assert only_finding(home) == ""
    (path := home.folder / "models" / model.model_id / "background.npz").write_bytes(b"")
    assert only_finding(home) == f"fail models: {path} is missing or damaged"


@pytest.mark.parametrize(("free_gb", "verdict"), [(1.5, "warning"), (0.01, "fail")])
def test_a_disk_that_runs_out(home, monkeypatch, free_gb, verdict):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_gb * 1e9))
    assert only_finding(home, checks="") == f"{verdict} disk: The disk of {home.folder} has {free_gb:.2f} GB left"


def test_a_clock_that_has_fallen_back(home, monkeypatch):
    monkeypatch.setattr(computer, "wall_time", lambda: datetime(1970, 1, 1, tzinfo=UTC))
    assert only_finding(home) == "fail clock: The clock says 1970-01-01 00:00 UTC, which is in the past"


def test_a_clock_that_is_behind_the_homes_own_files(home, monkeypatch):
    monkeypatch.setattr(computer, "clock_synchronised", lambda: False)
    monkeypatch.setattr(computer, "EARLIEST_YEAR", 1970)
    monkeypatch.setattr(computer, "wall_time", lambda: datetime.now(UTC) - timedelta(days=1))
    assert only_finding(home).endswith("which is in the past")


def test_a_live_home_needs_a_synchronised_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(computer, "clock_synchronised", lambda: False)
    assert "not synchronised" in computer.clock(tmp_path, live=True).cause


def test_a_port_that_is_taken(home):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        found = only_finding(home, f"[http]\nport = 0\n[mqtt]\nport = {port}\n")
    assert found == f"fail busy port: Another program listens on 127.0.0.1, port {port}"


def test_a_backup_that_was_never_made(home, tmp_path):
    assert only_finding(home, f'{FREE_PORTS}[backups]\nfolder = "{tmp_path}/unmounted"\n').startswith("warning backup")


@pytest.mark.parametrize(
    ("valid_in_days", "begins"),
    [
        (-25, "warning certificate: The http certificate expires in 5 days"),
        (-40, "fail certificate: The http certificate expired on"),
        (5, "fail certificate: The http certificate is valid only from"),
    ],
)
def test_a_certificate_out_of_its_time(home, tmp_path, valid_in_days, begins):
    certificate, key = Certificates(tmp_path).issue("screens", valid_in_days)
    config = f'[mqtt]\nport = 0\n[http]\nport = 0\ncertificate_file = "{certificate}"\nkey_file = "{key}"\n'
    assert only_finding(home, config).startswith(begins)


def test_a_broker_that_is_down_or_is_no_broker(home):
    config = '[http]\nport = 0\n[mqtt]\nhost = "127.0.0.1"\nport = {}\n'
    assert "cannot be reached" in only_finding(home, config.format(free_port()))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "does not let the station in" in only_finding(home, config.format(silent.getsockname()[1]))


def test_a_real_broker_with_a_certificate_that_ends_soon_or_is_a_strangers(home, tmp_path):
    with Mosquitto(tmp_path) as broker:
        config = f"{broker.settings}\n[http]\nport = 0\n"
        broker.certificates.issue("broker", -25)
        broker.start()
        assert only_finding(home, config).startswith("warning certificate: The broker certificate expires in 5 days")
        Certificates(tmp_path)  # another authority's file takes the place of the right one
        assert "its certificate is not trusted" in only_finding(home, config)


def test_a_broker_that_refuses_the_account(home, tmp_path):
    with Mosquitto(tmp_path) as broker:
        broker.configuration = broker.configuration.partition("require_certificate")[0] + "allow_anonymous false\n"
        broker.start()
        assert "refuses the station: Not authorized" in only_finding(home, f"{broker.settings}\n[http]\nport = 0\n")


def test_a_calibration_that_is_old_has_drifted_is_damaged_or_failed(home):
    def calibrate(days_ago, offset):
        checks = [Check(name="offset", value=offset, most_drift=1)]
        made = {"made_at": datetime.now(UTC) - timedelta(days=days_ago), "source": "simulated", "method": "made up"}
        correction = PenCorrection(lightest=0.0, span=1.0)
        CalibrationStore(home.folder).add(
            pen, SensorCalibration(kind="pen", correction=correction, checks=checks, **made)
        )

    (home.folder / "station.toml").write_text(FREE_PORTS + PEN + CHECKS)
    pen = Sensor("neo-pen", examine(home.folder).devices[0].serial_number)
    calibrate(400, 0)
    assert only_finding(home, FREE_PORTS + PEN) == "warning calibration: The calibration of pen is 400 days old"
    calibrate(0, 3)
    assert only_finding(home, FREE_PORTS + PEN).startswith("warning calibration: The offset of pen moved by 3")
    next(home.folder.glob("sensors/**/0002.json")).write_text("{")
    assert only_finding(home, FREE_PORTS + PEN).startswith("fail calibration: ")
    CalibrationStore(home.folder).roll_back(pen, "pen", 0)
    assert only_finding(home, FREE_PORTS + PEN).endswith("has no calibration: it was rolled back")


def test_a_failed_calibration_is_raised_although_an_older_one_is_in_use(home):
    def calibrate(value, fitted=True):
        checks = [Check(name="offset", value=value, most=1, remedy="Clean the tip.")]
        correction = PenCorrection(lightest=0.0, span=1.0) if fitted else None
        made = {"made_at": datetime(2999, 1, 2, tzinfo=UTC), "source": "simulated", "method": "made up"}
        CalibrationStore(home.folder).add(
            pen, SensorCalibration(kind="pen", correction=correction, checks=checks, **made)
        )
        return only_finding(home, FREE_PORTS + PEN)

    (home.folder / "station.toml").write_text(FREE_PORTS + PEN + CHECKS)
    pen = Sensor("neo-pen", examine(home.folder).devices[0].serial_number)
    cause = "The last calibration of pen, on 2999-01-02, failed: offset 3, not at most 1"
    assert calibrate(0) == ""
    assert calibrate(3) == f"fail calibration: {cause}"
    assert calibrate(3, fitted=False) == f"warning calibration: {cause}"
    assert calibrate(0) == ""
