"""docs/mqtt.md, docs/schemas and examples/teller.py."""

import json
import runpy
import subprocess
import sys

import pytest

from biostation.edge.mqtt.schemas import write_schemas
from biostation.edge.sessions.messages import Kind, Scope
from tests.edge.mqtt.peers import REPOSITORY, credential, documented, in_seconds, program

TELLER = REPOSITORY / "examples/teller.py"
teller = runpy.run_path(str(TELLER))


@pytest.fixture
def credential_file(station, link, account, tmp_path):
    path = tmp_path / "teller.json"
    path.write_text(json.dumps(credential(station.reception, account(Scope.VERIFY, Scope.ENROL), link.port)))
    return path


@pytest.fixture(scope="module")
def accepted(station):
    station.enrol("<script>")
    return station.verify("<script>").signed


def test_the_schemas_are_current(tmp_path):
    write_schemas(tmp_path)
    fresh, published = (
        {path.name: json.loads(path.read_text()) for path in folder.iterdir()}
        for folder in (tmp_path, REPOSITORY / "docs/schemas")
    )
    assert fresh == published, "run: python -m biostation.edge.mqtt.schemas docs/schemas"


def test_issuing_a_credential_loads_no_mqtt_library():
    code = "import sys; from biostation.edge.mqtt import connection_details; print({'paho', 'amqtt'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_shell_walk_through(credential_file):
    for name in ("mosquitto_pub", "jq", "openssl"):
        program(name)
    command = [program("timeout"), "120", program("bash"), "-eu", "-c", "\n".join(documented("sh"))]
    run = subprocess.run(command, cwd=credential_file.parent, capture_output=True, text=True)
    said = [line for line in run.stdout.splitlines() if line not in ('"running"', '"finished"')]
    assert said == ['"enrolled"', "Signature Verified Successfully", '"accept"'], run.stderr


@pytest.mark.parametrize(
    ("person", "arguments", "said"),
    [
        (0, ["<script>", "--allow-test"], "Accepted until"),
        (0, ["<script>"], "Not accepted: the result comes from a test station"),
        (1, ["<script>", "--allow-test"], "Not accepted: refer"),
        (0, ["Nobody"], "Not accepted: unknown_client"),
    ],
)
def test_the_teller(station, accepted, credential_file, monkeypatch, person, arguments, said):
    monkeypatch.setattr(station.visitors, "current", station.visitors.choices[person])
    command = [sys.executable, TELLER, credential_file, *arguments]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (run.stdout + run.stderr).startswith(said)
    assert (run.returncode == 0) == said.startswith("Accepted")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"expires_at": in_seconds(-1)}, "expired"),
        *(({field: "other"}, f"another {field}") for field in ("station", "reference", "client", "activity")),
        ({"kind": Kind.ENROL}, "another kind"),
    ],
)
def test_the_teller_refuses_a_result_that_is_tampered_with_or_does_not_fit(
    station, accepted, account, change, complaint
):
    known = credential(station.reception, account(), port=0)
    request = accepted.result.model_dump(include={"reference", "client", "activity"})

    def check(signed):
        return teller["checked_result"](signed.model_dump(), known, request, allow_test=True)

    genuine = station.reception.signer.sign(accepted.result.model_copy(update={"expires_at": in_seconds(600)}))
    assert check(genuine)["outcome"] == "accept"
    unfit = station.reception.signer.sign(genuine.result.model_copy(update=change))
    with pytest.raises(teller["NotAccepted"], match=complaint):
        check(unfit)
    with pytest.raises(teller["NotAccepted"], match="signature is wrong"):
        check(unfit.model_copy(update={"payload": genuine.payload}))
