import itertools
import json
import subprocess
import sys
from pathlib import Path

import httpx

from biostation.drivers import DRIVERS
from biostation.edge.modalities import TRAITS


def test_synthetic_people_pass_through_every_driver(cli, tmp_path):
    run = cli("demo", "--json")
    assert run.status == 0
    assert {device for kit in run.json["enrolled"].values() for device in kit} == set(DRIVERS.names())
    assert {attempt["role"] for attempt in run.json["attempts"]} == {"client", "impostor", "forger"}
    for attempt in run.json["attempts"]:
        assert (attempt["decision"]["outcome"] == "accept") == (attempt["role"] == "client")
        assert {(result["status"], result["origin"]) for result in attempt["decision"]["traits"]} == {
            ("scored", "simulated")
        }
    assert not (tmp_path / "home").exists()


def test_real_recordings(cli, real_data):
    run = cli("demo", "--data", real_data)
    assert run.status == 0
    heading = next(line for line in run.out.splitlines() if line.startswith("claims to be"))
    assert set(TRAITS.names()) <= set(heading.split())
    assert run.out.count("ACCEPT") >= 14
    assert "Impostors accepted: 0 of 10\nForgers accepted: 0 of 10" in run.out
    assert "replay" not in run.out


def test_a_folder_without_recordings(cli, tmp_path):
    run = cli("demo", "--data", tmp_path)
    assert run.status == 2
    assert "TRAIT/PERSON/FILE" in run.err


def test_serve_opens_the_screens_and_a_teller_can_call():
    command = [Path(sys.executable).with_name("biostation"), "demo", "--serve", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as station:
        try:
            served = json.loads("".join(itertools.takewhile("}\n".__ne__, station.stdout)) + "}")
            teller = served["credential"]
            with httpx.Client(base_url=teller["http"]["url"], trust_env=False, timeout=60) as http:
                assert [http.get(page).status_code for page in ("/", "/client")] == [200, 200]
                visitor = http.get("/api/v1/demo/visitor", auth=(teller["name"], teller["secret"]))
            assert visitor.json()["current"] == "Synthetic person 1"
        finally:
            station.terminate()
    assert station.returncode == 0
