import shutil
import ssl
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from biostation.core.config import Config, read_config
from biostation.core.errors import BiostationError, InputError
from biostation.core.validation import validated
from biostation.edge.console import connection_details
from biostation.edge.console.app import make_app
from tests.edge.console.serving import PASSWORD, client_of, console_on, refusal, scripted
from tests.test_docs import blocks

TLS = '[http]\nport = 0\ncertificate_file = "both.pem"\nkey_file = "both.pem"\n'


@pytest.fixture
def http(reception):
    with console_on(reception) as console, client_of(console) as http:
        yield http


def test_health_and_metrics_are_open_on_loopback_only(reception):
    healthy = iter([True, False])
    app = make_app(console_on(reception, health=lambda: (next(healthy), {"disk": "full"})))
    near, far = (TestClient(app, "http://127.0.0.1", client=(host, 1)) for host in ("127.0.0.1", "192.0.2.1"))
    assert [(a.status_code, a.json()["disk"]) for a in (near.get("/health"), near.get("/health"))] == [
        (200, "full"),
        (503, "full"),
    ]
    assert near.get("/metrics").text == "up 1\n"
    for path in ("/health", "/metrics"):
        assert refusal(far.get(path, headers={"X-Forwarded-For": "127.0.0.1"})) == (403, "forbidden")


def test_foreign_hosts_and_origins_are_refused(http):
    own = str(http.base_url).rstrip("/")
    assert http.get("/", headers={"Origin": own}).is_success
    assert http.get("/", headers={"Host": "[::1]:9000"}).is_success
    for header in ({"Host": "other.example"}, {"Host": "127.0.0.1.example"}, {"Origin": "null"}, {"Origin": own + "1"}):
        assert refusal(http.get("/", headers=header)) == (403, "forbidden")


def test_a_large_body_is_refused_whether_or_not_its_size_is_declared(http):
    for body in (b" " * 20_000, iter([b" " * 10_000] * 2)):
        assert refusal(http.post("/operator/sign-in", content=body)) == (413, "invalid_request")


def test_every_answer_forbids_storing_and_outside_content(http):
    for path in ("/", "/client", "/static/client/main.js", "/api/v1/public-key", "/nowhere"):
        headers = http.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_there_is_no_swagger_page_and_no_visitor_outside_a_demo(http):
    assert {http.get(path).status_code for path in ("/docs", "/redoc", "/api/v1/demo/visitor")} == {404}


def test_a_port_in_use_is_a_clear_error(reception):
    with (
        console_on(reception) as first,
        scripted(f"[http]\nport = {urlsplit(first.url).port}") as second,
        pytest.raises(BiostationError, match=r"Cannot listen on 127.0.0.1, port \d+: Address already in use"),
    ):
        console_on(second).__enter__()


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_tls_is_trusted_by_the_connection_details_which_hold_no_key():
    with scripted(TLS) as reception:
        home = reception.home
        with pytest.raises(InputError, match="cannot be used"):
            console_on(reception).__enter__()
        make = "openssl req -x509 -newkey ed25519 -noenc -keyout - -subj /CN=desk -addext subjectAltName=IP:127.0.0.1"
        (home.folder / "both.pem").write_bytes(subprocess.run(make.split(), capture_output=True, check=True).stdout)
        details = connection_details(home.config, home.folder)
        assert details["url"].startswith("https://127.0.0.1:")
        assert "PRIVATE" not in details["ca_pem"]
        reception.accounts.add_operator("maria", "teller", PASSWORD)
        trust = ssl.create_default_context(cadata=details["ca_pem"])
        with console_on(reception) as console, client_of(console, verify=trust) as http:
            answer = http.post("/operator/sign-in", json={"name": "maria", "password": PASSWORD})
        assert "Secure" in answer.headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"host": "192.0.2.1"}, "needs certificate_file"),
        ({"certificate_file": "c"}, "go together"),
        ({"host": "0.0.0.0", "certificate_file": "c", "key_file": "k"}, "needs names"),
        ({"language": "../x"}, "language"),
    ],
)
def test_unsafe_settings_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        validated(Config, {"http": settings}, "station.toml")


def test_the_documented_settings_hand_out_the_stations_name(tmp_path):
    (tmp_path / "station.toml").write_text(blocks("docs/http.md", "toml")[0])
    (tmp_path / "tls").mkdir()
    (tmp_path / "tls/bank-ca.crt").write_text(pem := "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    details = connection_details(read_config(tmp_path / "station.toml"), tmp_path)
    assert details == {"url": "https://desk-3.branch.example:8443", "ca_pem": pem}


def test_connection_details_need_no_web_framework():
    script = "import sys, biostation.edge.console; sys.exit(bool({'fastapi', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
