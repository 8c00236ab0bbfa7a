import os
import signal
import socket
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.running_station import FREE_PORTS
from tests.workflows.service.processes import PATIENCE_S, home_with, run_command, started

ABSENT_HIP = '[devices.hip]\ndriver = "mr100"\nport = "{}/no-port"\n'


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_says_ready_once_and_a_signal_stops_it_and_its_devices(stop, tmp_path):
    home = home_with(tmp_path / "home", FREE_PORTS + ABSENT_HIP.format(tmp_path))
    with started(run_command(home), stderr=subprocess.PIPE) as station:
        assert station.addresses["client_screen"].startswith(station.addresses["console"] + "/client#")
        children = psutil.Process(station.process.pid).children()
        station.process.send_signal(stop)
        station.hears("STOPPING=1")
        more, log = station.process.communicate(timeout=PATIENCE_S)
    assert (station.process.returncode, more) == (0, "")
    assert children
    assert not any(child.is_running() for child in children)
    assert f"INFO Stopping on {stop.name}" in log
    assert "ERROR" not in log


def test_under_systemd_it_reports_and_keeps_the_screens_secret_out_of_the_journal(tmp_path):
    with (journal := tmp_path / "journal").open("w") as stream:
        status = os.fstat(stream.fileno())
        systemd = {"JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino}", "RUNTIME_DIRECTORY": str(tmp_path)}
        with started(run_command(home_with(tmp_path / "home")), stream, WATCHDOG_USEC="60000", **systemd) as station:
            station.hears("READY=1")
            assert "no device is configured" in station.hears("STATUS=degraded")
            station.hears("WATCHDOG=1")
            address = Path(station.addresses["client_screen"])
    assert "/client#" in address.read_text()
    assert stat.S_IMODE(address.stat().st_mode) == 0o600
    assert journal.read_text().startswith("<4>Made a test home")


def test_a_second_station_on_the_home_is_told_who_has_it(tmp_path):
    with started(run_command(home := home_with(tmp_path / "home"))) as first:
        port = first.addresses["console"].rpartition(":")[2]
        (home / "station.toml").write_text(f"[http]\nport = {port}\n[mqtt]\nport = 0\n")
        second = subprocess.run(run_command(home), capture_output=True, text=True, timeout=PATIENCE_S)
        assert second.returncode == 3
        assert "taken by the running service" in second.stderr
        assert first.get("/health").status_code == 200


def test_a_port_that_is_taken_is_named_with_its_remedy(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        home = home_with(tmp_path / "home", f"[http]\nport = {taken.getsockname()[1]}\n[mqtt]\nport = 0\n")
        failed = subprocess.run(run_command(home), capture_output=True, text=True, timeout=PATIENCE_S)
    assert failed.returncode == 3
    assert "[http] table" in failed.stderr
    assert "Traceback" not in failed.stderr
