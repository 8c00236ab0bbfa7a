import json
import sys
from xml.etree import ElementTree

import pytest

from biostation.core.errors import BiostationError, InputError
from biostation.drivers.mr100.stream import RowStream
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recording, replay
from biostation.workflows.power import PowerCommand
from biostation.workflows.selftest import run
from biostation.workflows.selftest.contract import gives_physical_units, opens_and_names_itself

# Only what a loaded computer cannot spoil is judged.
LAX = "[checks]\nlisten_s = 2\nmost_jitter_ms = 1e6\nmost_latency_ms = 1e6\nmost_recovery_s = 60\n"
HIP = '[devices.hip]\ndriver = "mr100"\n'


def examined(tmp_path, devices, **options):
    (tmp_path / "station.toml").write_text(LAX + devices)
    report = run.Tester(tmp_path, tmp_path / "out", **options).run()
    return report, {result.check: result for result in report.results}


def test_a_device_on_a_port_is_switched_by_the_rig_s_own_hook(tmp_path):
    with SIMULATORS["mr100"]() as device:

        def power(name, on):
            assert name == "hip"
            device.restore() if on else device.inject("unplug")

        _, results = examined(tmp_path, HIP + f'port = "{device.settings["port"]}"', power=power)
    del results["rate"]
    skipped = {"reports a stall", "counts lost packets", "survives corrupt packets"}
    assert {check for check, result in results.items() if result.verdict != "pass"} == skipped
    assert not list((tmp_path / "out").glob("*.mcap"))


def test_a_broken_limit_fails_in_all_three_reports_and_keeps_its_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "CONTRACT", [opens_and_names_itself])
    band = '[devices."<hip>"]\ndriver = "mr100"\nsimulator = { faults = [{ fault = "drop", size = 0.6 }] }'
    report, results = examined(tmp_path, band)
    assert not report.passed and 40 < results["loss"].value < 75
    assert Recording(results["loss"].recording).tally("<hip>").lost
    suite = ElementTree.parse(tmp_path / "out" / "selftest.xml").getroot()
    assert {case.get("name") for case in suite.iterfind(".//testcase[failure]")} == {"rate", "loss"}
    assert (suite.get("tests"), suite.get("failures")) == ("6", "2")
    assert json.loads((tmp_path / "out" / "selftest.json").read_text())["computer"]["pyserial"]
    page = (tmp_path / "out" / "selftest.html").read_text()
    assert results["loss"].recording.name in page and "<hip>" not in page


def test_a_bug_in_a_driver_leaves_what_it_takes_to_fix_it(tmp_path, monkeypatch):
    heard = bytearray()

    def feed(_, data, arrival_s):
        heard.extend(data)
        return [int(heard)] if len(heard) > 500 else []

    with monkeypatch.context() as bug:
        bug.setattr(RowStream, "feed", feed)
        _, results = examined(tmp_path, HIP + "simulator = {}")
    failure, *rest = results.values()
    assert failure.detail == "The driver failed with ValueError" and "int(heard)" in failure.traceback
    assert {result.verdict for result in rest} == {"skipped"}
    assert list(replay(Recording(failure.recording), "hip"))  # through the driver once it is mended


def test_a_wrong_scale_breaks_the_contract(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "CONTRACT", [gives_physical_units])
    monkeypatch.setattr(run, "LIMITS", {})
    _, results = examined(tmp_path, HIP + 'simulator = { faults = [{ fault = "bias", size = 1 }] }')
    assert "the scale is wrong" in results["gives physical units"].detail


def test_an_absent_device_fails_and_its_password_is_in_no_report(tmp_path):
    unit = f'[devices.vein]\ndriver = "xg-vein"\nport = "{tmp_path}/none"\nunit = "u"\npassword = "31415926"'
    report, _ = examined(tmp_path, unit, encrypt=False)
    assert "There is no serial device" in report.results[0].detail and report.devices[0].settings["unit"] == "u"
    assert not any(b"31415926" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_the_power_command_keeps_a_name_as_one_word(tmp_path):
    (script := tmp_path / "power.py").write_text("import sys; sys.exit(repr(sys.argv[1:]))")
    with pytest.raises(BiostationError, match=r"status 1: \['a; b', '--state=off'\]"):
        PowerCommand(f"{sys.executable} {script} {{device}} --state={{state}}")("a; b", False)
    with pytest.raises(InputError, match="state"):
        PowerCommand("uhubctl")
