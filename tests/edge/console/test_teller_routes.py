import json
import shutil
import subprocess
import threading

import pytest

from biostation.core.errors import VaultError
from biostation.edge.sessions.messages import Scope, SessionView
from biostation.workflows.accounts import credential_document
from tests.edge.console.serving import PASSWORD, client_of, refusal
from tests.test_docs import blocks


@pytest.fixture(scope="module")
def account(station):
    assert station.enrol("a/+# ü", distinct=True).outcome == "enrolled"
    return station.reception.accounts.add_application("app", [Scope.VERIFY])


@pytest.fixture
def api(console, account):
    with client_of(console, "/api/v1", auth=(account.name, account.secret)) as http:
        yield http


@pytest.mark.skipif(not all(map(shutil.which, ["bash", "curl", "jq", "openssl"])), reason="a program is missing")
def test_the_walk_through_enrols_verifies_and_notices_a_forged_result(station, console, tmp_path):
    issue, *steps = blocks("docs/http.md", "sh")
    assert issue.startswith("biostation accounts issue teller-app --scope verify --scope enrol")
    account = station.reception.accounts.add_application("teller-app", [Scope.VERIFY, Scope.ENROL])
    credential = credential_document(station.reception.home, account)
    credential["http"]["url"] = console.url
    (tmp_path / "credential.json").write_text(json.dumps(credential))

    def run(script):
        return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, capture_output=True, text=True)

    walk = run("".join(steps))
    _, enrolled, traits, _, *checked = walk.stdout.splitlines()
    assert (enrolled, set(json.loads(traits))) == ("enrolled", {"signature", "gait"})
    assert (walk.returncode, checked) == (0, ["Signature Verified Successfully", "true"])

    saved = tmp_path / "session.json"
    saved.write_text(saved.read_text().replace('\\"test\\":true', '\\"test\\":false'))
    assert run(steps[-1]).returncode == 1


@pytest.mark.parametrize("reference", ["a/+#", "../?x=%2F&"])
def test_odd_names_and_references_work_and_a_repeat_gives_the_same_session(api, reference):
    request = {"reference": reference, "client": "a/+# ü"}
    assert api.post("/verifications", json=request).status_code == 202
    found = api.get("/session", params={"reference": reference, "wait_s": 60}).json()
    result = SessionView.model_validate(found).signed.result
    assert (result.reference, result.client, result.outcome) == (reference, "a/+# ü", "accept")
    assert api.post("/verifications", json=request).json() == found
    assert refusal(api.post("/verifications", json=request | {"activity": "high"})) == (409, "reference_reused")
    assert api.post("/enrolment-status", json={"client": "a/+# ü"}).json()["enrolled"]


def test_a_busy_desk_names_its_holder_and_a_cancel_ends_a_wait(api, held_person):
    api.post("/verifications", json={"reference": "held", "client": "a/+# ü"})
    assert api.get("/session", params={"reference": "held", "wait_s": 0.05}).json()["state"] == "running"
    second = api.post("/verifications", json={"reference": "second", "client": "a/+# ü"})
    assert refusal(second) == (409, "busy")
    assert "app's verify session" in second.json()["cause"]
    cancel = threading.Thread(target=api.post, args=["/cancel"], kwargs={"json": {"reference": "held"}})
    cancel.start()
    ended = api.get("/session", params={"reference": "held", "wait_s": 60}).json()
    cancel.join()
    assert (ended["outcome"], ended["reason"]) == ("abandoned", "cancelled")


ENROLMENT = '{"reference": "r", "client": "new", "id_checked": true, "consent": %s}'


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/verifications", '{"reference": "r", "client": "nobody"}', (404, "unknown_client")),
        ("/verifications", '{"reference": "r", "client": "a/+# ü", "activity": "no"}', (400, "invalid_request")),
        ("/verifications", '{"reference": "r"}', (400, "invalid_request")),
        ("/verifications", '{"reference": "\\ud800", "client": "\\u0000", "\\ud800": NaN}', (400, "invalid_request")),
        ("/verifications", '{"reference": "\\u0000", "client": "a/+# ü"}', (400, "invalid_request")),
        ("/verifications", "[" * 9000, (400, "invalid_request")),
        ("/verifications", b"\xff{", (400, "invalid_request")),
        ("/enrolments", ENROLMENT % "false", (400, "invalid_request")),
        ("/enrolments", ENROLMENT % "true", (403, "forbidden")),
        ("/cancel", '{"reference": "never"}', (404, "unknown_reference")),
        ("/session", "{}", (405, "invalid_request")),
        ("/nowhere", "{}", (404, "invalid_request")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_a_stable_code(api, path, body, expected):
    assert refusal(api.post(path, content=body, headers={"Content-Type": "application/json"})) == expected


def test_a_wait_is_bounded(api):
    for wait_s in ("61", "nan", "-1"):
        assert refusal(api.get("/session", params={"reference": "r", "wait_s": wait_s})) == (400, "invalid_request")


@pytest.mark.parametrize("error", [VaultError("The disk is full", "Free some space."), KeyError("Ada Example")])
def test_a_fault_of_the_station_is_told_and_no_name_is_logged(api, station, monkeypatch, caplog, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(station.reception, "enrolment_status", fail)
    with caplog.at_level("DEBUG"):
        assert refusal(api.post("/enrolment-status", json={"client": "Ada Example"})) == (503, "station_fault")
    assert "Ada" not in caplog.text


def test_every_described_request_needs_an_applications_secret(console, station):
    revoked = station.reception.accounts.add_application("revoked", [Scope.VERIFY])
    with client_of(console) as http:
        key = http.get("/api/v1/public-key", auth=(revoked.name, revoked.secret)).json()
        assert key["public_key_pem"] == station.reception.signer.public_key_pem
        station.reception.accounts.revoke("revoked")
        paths = http.get("/api/v1/openapi.json").json()["paths"]
        assert len(paths) == 7
        for path, methods in paths.items():
            for method, described in methods.items():
                assert "422" not in described["responses"]
                for auth in (None, (revoked.name, revoked.secret), ("manager", PASSWORD)):
                    answer = http.request(method, path, auth=auth, json={})
                    assert refusal(answer) == (401, "unauthenticated")
                    assert answer.headers["WWW-Authenticate"].startswith("Basic")
        for garbled in (b"Basic !", b"Basic \xe9"):
            assert refusal(http.get("/api/v1/public-key", headers={"Authorization": garbled})) == (
                401,
                "unauthenticated",
            )


def test_the_demos_visitor_can_be_chosen(api, station):
    second = api.get("/demo/visitor").json()["choices"][1]
    assert api.put("/demo/visitor", json={"current": second}).json()["current"] == station.visitors.current == second
    assert refusal(api.put("/demo/visitor", json={"current": "Nobody known"})) == (400, "invalid_request")
