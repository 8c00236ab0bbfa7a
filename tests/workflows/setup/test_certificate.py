import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from biostation.edge.mqtt.connection import Route
from biostation.edge.verifier.home import config_of

AUTHORITY = ec.generate_private_key(ec.SECP256R1())
BANK = x509.Name.from_rfc4514_string("CN=bank")


def signed(subject, public_key, days=30):
    ends = datetime.now(UTC) + timedelta(days=days)
    draft = x509.CertificateBuilder(BANK, subject, public_key, x509.random_serial_number(), ends - timedelta(60), ends)
    return draft.sign(AUTHORITY, hashes.SHA256())


@pytest.fixture
def ca(tmp_path):
    (path := tmp_path / "ca.crt").write_bytes(signed(BANK, AUTHORITY.public_key()).public_bytes(Encoding.PEM))
    return path


@pytest.fixture
def answer(setup, home, tmp_path):
    """Requests a certificate, and gives the file with which the bank answers."""

    def request_and_sign(days=30, encoding=Encoding.PEM):
        assert setup("request-certificate").status == 0
        request = x509.load_pem_x509_csr((home / "tls/request.csr").read_bytes())
        assert request.is_signature_valid and request.subject.rfc4514_string() == "CN=desk-1"
        (path := tmp_path / "answer").write_bytes(
            signed(request.subject, request.public_key(), days).public_bytes(encoding)
        )
        return path

    setup("--name", "desk-1")
    return request_and_sign


def loads(home):
    return isinstance(Route.named(config_of(home).mqtt, home).tls, ssl.SSLContext)


def test_a_renewal_brings_a_new_key_and_the_old_one_serves_until_then(setup, home, answer, ca):
    first = answer()
    first.write_bytes(ca.read_bytes() + first.read_bytes())
    setup("request-certificate")
    assert setup("import-certificate", first, "--broker", "broker.example", "--ca", ca).status == 0
    assert (config_of(home).mqtt.host, config_of(home).mqtt.port) == ("broker.example", 8883)
    old_key, renewal = (home / "tls/station.key").read_bytes(), answer(encoding=Encoding.DER)
    assert loads(home)
    assert setup("import-certificate", renewal).json["left_to_do"] == []
    assert loads(home) and (home / "tls/station.key").read_bytes() != old_key
    assert sorted(path.name for path in (home / "tls").iterdir()) == ["ca.crt", "station.crt", "station.key"]


def test_a_certificate_that_cannot_serve_changes_nothing(setup, home, answer, ca, files_in):
    expired = answer(days=-1)
    before = files_in(home)
    for file, cause in ((expired, "expired"), (ca, "another key"), (home / "tls/request.csr", "no certificate")):
        assert cause in setup("import-certificate", file, "--broker", "b", "--ca", ca).json["cause"]
    assert files_in(home) == before


def test_a_pair_that_was_made_elsewhere_comes_with_the_answers(setup, home, answers, ca, tmp_path):
    (tmp_path / "key").write_bytes(AUTHORITY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    file = answers('[setup]\nbroker = "b:8884"\nca_file = "ca.crt"\ncertificate_file = "ca.crt"\nkey_file = "key"')
    assert any("names 'bank'" in line for line in setup("--from", file).json["left_to_do"])
    assert loads(home) and config_of(home).mqtt.port == 8884


def test_an_open_request_follows_the_stations_name(setup, home):
    setup()
    setup("request-certificate")
    setup("--name", "desk-2")
    assert x509.load_pem_x509_csr((home / "tls/request.csr").read_bytes()).subject.rfc4514_string() == "CN=desk-2"
