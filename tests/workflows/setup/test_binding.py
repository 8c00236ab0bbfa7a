import io
import os
import sys
from contextlib import contextmanager

import pytest

from biostation.edge.sessions.accounts import Accounts
from biostation.edge.station.loans import LoanBook
from biostation.edge.verifier.home import Home, config_of
from biostation.simulators import SIMULATORS
from biostation.workflows.setup import rebinding
from biostation.workflows.setup.station_file import StationFile

PEN, NEXT_DESKS_PEN = "C0:00:00:00:00:01", "C0:00:00:00:00:02"


def test_twins_are_refused_until_one_is_named(setup, computer, home, answers):
    computer.camera("video0", "1-1")
    second = computer.camera("video2", "1-2")
    assert "2 devices fit face" in setup("--from", answers('[devices.face]\ndriver = "colour-camera"')).json["cause"]
    unattended = setup().json
    assert not unattended["devices"]
    assert any("2 devices fit" in line for line in unattended["left_to_do"])
    assert setup("bind", "face", "--driver", "colour-camera", "--to", second).status == 0
    assert config_of(home).devices["face"].device["socket"] == "1-2"
    assert "bound as face" in setup("bind", "vein", "--driver", "infrared-camera", "--to", second).json["cause"]


def test_twins_that_no_setting_tells_apart_are_refused_even_by_name(setup, computer):
    computer.sound_card("Desk Mic")
    computer.sound_card("Desk Mic")
    setup()
    assert "its twin" in setup("bind", "voice", "--driver", "microphone", "--to", "hw:1,0").json["cause"]


def test_no_pen_and_no_port_is_taken_on_a_guess(setup, computer, home):
    computer.advertise(PEN, "MetaWear")
    computer.port("ttyUSB0", "1-1", os.devnull)
    assert not setup().json["devices"]
    assert PEN in setup("bind", "pen", "--driver", "metawear-pen").json["cause"]
    assert "ttyUSB0" in setup("bind", "finger", "--driver", "r503").json["cause"]
    setup("bind", "pen", "--driver", "metawear-pen", "--to", PEN.lower())
    assert config_of(home).devices["pen"].model_dump(exclude_none=True) == {"driver": "metawear-pen", "address": PEN}


def test_a_replacement_gets_a_new_identity_and_keeps_the_other_settings(setup, computer, home, answers):
    computer.camera("video0", "1-1", "A81F36C0")
    setup("--from", answers('[devices.face]\ndriver = "colour-camera"\nwidth = 800'))
    assert setup("bind", "face").json["steps"] == []
    labels = {config_of(home).devices["face"].label}
    for _ in range(2):
        computer.unplug_all()
        computer.camera("video0", "1-1")
        setup("bind", "face")
        labels.add((face := config_of(home).devices["face"]).label)
    assert (len(labels), face.width, face.device) == (3, 800, {"product": "046d:0825", "interface": 0, "socket": "1-1"})


def test_the_file_is_written_while_the_device_is_on_loan(setup, computer, home, monkeypatch):
    computer.sound_card("Desk Mic")
    setup()
    lent, save = [], StationFile.save
    monkeypatch.setattr(StationFile, "save", lambda *given: (lent.extend(LoanBook(home).current()), save(*given)))
    setup("bind", "microphone", "--dry-run")
    setup("bind", "microphone")
    assert lent == ["microphone"]


def test_an_edit_during_the_wait_for_the_device_is_not_lost(setup, computer, home, monkeypatch):
    @contextmanager
    def edited_meanwhile(*_):
        with (home / "station.toml").open("a") as file:
            file.write("[http]\nport = 8081\n")
        yield

    computer.sound_card("Desk Mic")
    setup()
    monkeypatch.setattr(rebinding, "borrowed", edited_meanwhile)
    assert setup("bind", "microphone").status == 0
    assert config_of(home).http.port == 8081


def test_a_vein_unit_keeps_its_clients_only_if_it_is_said_to_be_the_same(setup, computer, home):
    def unit_after(*options):
        assert setup("bind", "vein", "--to", port, *options).status == 0
        return config_of(home).devices["vein"].unit

    port = computer.port("ttyUSB0", "1-1", os.devnull)
    setup()
    first = unit_after("--driver", "xg-vein")
    assert "--same-unit" in setup("bind", "vein", "--to", port).json["remedy"]
    assert unit_after("--same-unit") == first != unit_after("--new-unit")


def test_devices_tells_what_is_bound_and_what_is_missing(setup, cli, computer, home):
    computer.sound_card("Desk Mic")
    assert "Desk Mic" in cli("devices").out
    assert not home.exists()
    setup()
    setup("bind", "pen", "--driver", "neo-pen", "--to", PEN)
    listed = cli("devices", "--json").json
    assert ([device["bound_as"] for device in listed["devices"]], listed["not_seen"]) == (["microphone"], ["pen"])


@pytest.mark.filterwarnings("ignore::getpass.GetPassWarning")
def test_the_guided_setup_asks_again_after_a_bad_answer(setup, computer, home, monkeypatch):
    computer.sound_card("Desk Mic")
    computer.advertise(PEN, "MetaWear", rssi=-40)
    computer.advertise(NEXT_DESKS_PEN, "MetaWear", rssi=-80)
    passwords = iter(["short"] * 2 + ["correct horse"] * 2)
    monkeypatch.setattr("getpass.getpass", lambda *_: next(passwords))
    with SIMULATORS["mr100"]() as hip, SIMULATORS["gazepoint"]() as tracker:
        computer.port("ttyUSB0", "1-1", hip.settings["port"])
        address = "{host}:{port}".format(**tracker.settings)
        typed = io.StringIO(
            "\n".join(["desk 1", "desk-1", "", "what", "probe", "metawear-pen", "", address, "anna", "y\n"])
        )
        typed.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", typed)
        made = setup().json
    assert (made["name"], set(made["devices"])) == ("desk-1", {"microphone", "mr100", "metawear-pen", "gazepoint"})
    assert config_of(home).devices["metawear-pen"].address == PEN
    assert (home / "tls/request.csr").exists()
    with Home.open(home).vault as vault:
        assert Accounts(vault).authenticate("anna", "correct horse", "operator")
