import json
import math
import zipfile

import httpx
import pytest

from benchmarks.doctor import FREE_PORTS
from biostation.calibration.diagnosis import consultation
from biostation.calibration.diagnosis.commissioning import write_report
from biostation.core.errors import InputError
from biostation.edge.station.loans import borrowed
from biostation.workflows.demo.visitors import Visitors
from biostation.workflows.doctor import examine, watch
from biostation.workflows.doctor.bundle import write_bundle
from biostation.workflows.rig import Rig
from biostation.workflows.service import running
from biostation.workflows.throwaway import throwaway_home
from tests.running_station import RunningStation, wait_for

CLIENT = "Wilhelmina Quist"
DISK_TOO_SMALL = "[checks]\nlisten_s = 2\nleast_free_gb = 1e9\n"
DEVICES = """
# Enrolled Wilhelmina Quist with this pen.
[devices.neo-pen]
driver = "neo-pen"
simulator = {}
password = "7391"
[devices.mr100]
driver = "mr100"
simulator = {}
"""


@pytest.fixture(scope="module")
def service():
    rig, visitors = Rig(["neo-pen", "mr100"], math.inf), Visitors()
    with (
        throwaway_home(FREE_PORTS + DISK_TOO_SMALL + DEVICES) as home,
        running(home, rig, person=(person := rig.person(visitors))) as service,
    ):
        wait_for(lambda: service.mqtt.healthy and all(each.state == "ready" for each in service.reception.devices()))
        assert RunningStation(service.reception, rig, visitors, person).enrol(CLIENT).outcome == "enrolled"
        yield service


@pytest.fixture
def home(service, monkeypatch):
    monkeypatch.setenv("BIOSTATION_KEY_FILE", str(service.reception.home.vault.key_file))
    return service.reception.home


def test_the_service_listens_for_the_doctor_and_reopens_nothing(service, home, tmp_path, monkeypatch):
    opened_s = service.reception.desk.condition("mr100").opened_s
    diagnosis = examine(home.folder)
    assert [each.check for each in diagnosis.raised] == ["disk"]
    assert diagnosis.devices[1].figures[0].rate_hz == pytest.approx(diagnosis.devices[1].usual_rate_hz, rel=0.2)
    assert service.reception.desk.condition("mr100").opened_s == opened_s

    twin = write_report(diagnosis.model_copy(update={"station": "<b>"}), page := tmp_path / "report.html")
    assert json.loads(twin.read_text())["findings"] == diagnosis.model_dump(mode="json")["findings"]
    assert all(part in page.read_text() for part in ("&lt;b&gt;", "data:image/svg", diagnosis.raised[0].cause))
    monkeypatch.setattr(consultation, "LINGER_S", 0)
    (home.folder / consultation.WANTED_NAME).touch()
    wait_for(lambda: not (home.folder / consultation.ANSWER_NAME).exists())


def test_the_daily_checks_warn_in_health_and_metrics(service):
    service.checkup.run()
    health, metrics = (
        httpx.get(service.console.url + path, timeout=120, trust_env=False) for path in ("/health", "/metrics")
    )
    assert [each["check"] for each in health.json()["warnings"]] == ["disk"]
    assert 'biostation_check_raised{check="disk",subject="station",verdict="warning"} 1' in metrics.text


def test_a_bundle_holds_no_secret_template_sample_or_name(service, home, tmp_path, monkeypatch):
    (home.folder / f"{CLIENT}.wav").write_bytes(b"RIFF a recorded sample")
    journal = f"Ready. {service.console.client_screen_url} amqps://branch:hunter2@centre".encode()
    monkeypatch.setattr("biostation.workflows.doctor.bundle.JOURNAL", ("echo", journal))
    write_bundle(path := tmp_path / "bundle.zip", home.folder)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}  # all text: no template fits
    assert set(members) == {"doctor.json", "system.json", "settings.json", "service.log"}
    key = json.loads(home.vault.key_file.read_text())["key"]
    for secret in (key, '"7391"', "hunter2", service.console.client_token, "Wilhelmina", "Quist", "recorded sample"):
        assert secret not in "".join(members.values())
    assert json.loads(members["settings.json"])["devices"]["neo-pen"]["driver"] == "neo-pen"
    with pytest.raises(InputError, match="exists already"):
        write_bundle(path, home.folder)


def test_a_watch_sees_a_device_go_on_loan_and_return(home):
    states = (diagnosis.devices[1].health.state for diagnosis, _ in watch(home.folder))
    with borrowed(home.folder, "mr100", "a calibration"):
        assert next(states) == "lent"
    wait_for(lambda: next(states) == "ready")
