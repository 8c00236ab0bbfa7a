import pytest

import biostation
from tests.people import enrolment_of, save, visit_of


@pytest.fixture
def identify(cli, tmp_path):
    with biostation.Station(tmp_path / "home") as station:
        for person, name in enumerate(("ada", "bob")):
            station.enrol(name, enrolment_of(person), id_checked=True, consent=True)

    def run(person, *options, **visit):
        samples = visit_of(person, **visit).items()
        return cli("identify", *(f"--from={t}={save(s, tmp_path / f'{person}-{t}')}" for t, s in samples), *options)

    return run


def test_a_client_is_named_and_a_stranger_is_referred(identify):
    found, stranger = identify(1, "--json"), identify(7)
    assert (found.status, found.json["client"], found.json["searched"]) == (0, "bob", 2)
    assert (stranger.status, stranger.out.startswith("REFER, of 2 clients")) == (1, True)
    assert "bob" not in stranger.out


def test_one_trait_is_too_little_and_shadow_mode_names_nobody(identify, tmp_path):
    assert identify(0, "--json", traits=["gait"]).json["finding"] == "too_little_evidence"
    (tmp_path / "home/station.toml").write_text("shadow = true")
    shadow = identify(0, "--json")
    assert (shadow.status, shadow.json["finding"], shadow.json["matches"]) == (1, "shadow", [])
