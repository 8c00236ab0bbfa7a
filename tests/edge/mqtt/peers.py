"""The station's peers, all on loopback: an application, and a real Mosquitto with certificates."""

import getpass
import hmac
import json
import re
import secrets
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from biostation.core.errors import VaultError
from biostation.edge.mqtt.connection import send_at_once
from biostation.edge.sessions.messages import Scope
from biostation.edge.vault.shelves import Shelf
from biostation.workflows.accounts import credential_document
from tests.running_station import running_station, wait_for

REPOSITORY = Path(__file__).parents[3]
ROOT = "biostation/v1/station"


def documented(language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs/mqtt.md").read_text(), re.DOTALL)


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def in_seconds(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def credential(reception, account, port):
    """What `biostation accounts issue` prints, with the port that was really bound."""
    document = credential_document(reception.home, account)
    return document | {"mqtt": document["mqtt"] | {"port": port}}


def empty_outbox(reception):
    reception.outbox.acknowledge(*(message.id for message in reception.outbox.oldest(1000)))


def full_disk(monkeypatch):
    def refuse(*_, **__):
        raise VaultError("The disk is full", "Free some space.")

    monkeypatch.setattr(Shelf, "put", refuse)
    monkeypatch.setattr(Shelf, "remove", refuse)


class Application:
    """Written from docs/mqtt.md. It listens to every topic that the broker lets it hear."""

    def __init__(self, account, port, certificates=None, prepare=lambda client: None):
        self.name, self.secret = account.name, account.secret
        self.topic = f"{ROOT}/commands/{self.name}"
        self.heard, self.refusal, self._port = [], None, port
        self.listening = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, self.name)
        self.client.reconnect_delay_set(0.1, 0.1)
        if certificates:
            self.client.tls_set(certificates.ca, *certificates.issue(self.name))
        else:
            self.client.username_pw_set(self.name, self.secret)
        self.client.on_socket_open = lambda _, __, opened: send_at_once(opened)
        self.client.on_connect = self._subscribe
        self.client.on_subscribe = lambda *_: self.listening.set()
        self.client.on_message = lambda _, __, message: self.heard.append(message)
        prepare(self.client)

    def __enter__(self):
        self.client.connect("127.0.0.1", self._port)
        self.client.loop_start()
        wait_for(lambda: self.listening.is_set() or self.refusal)
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def _subscribe(self, client, _, __, reason, ___):
        if reason.is_failure:
            self.refusal = str(reason)
        else:
            client.subscribe("#", qos=1)

    def sealed(self, body, topic=None):
        signature = hmac.digest(self.secret.encode(), f"{topic or self.topic}\n".encode() + body, "sha256")
        return signature.hex().encode() + b"\n" + body

    def command(self, command, heading=None, **request):
        usual = {"version": 1, "id": secrets.token_hex(8), "expires_at": in_seconds(240), "command": command}
        return self.sealed(json.dumps(usual | {"request": request} | (heading or {})).encode())

    def publish(self, payload, topic=None, retain=False):
        self.client.publish(topic or self.topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def exchange(self, payload):
        identity = json.loads(payload.partition(b"\n")[2])["id"]
        before = len(self.replies(identity))
        self.publish(payload)
        return wait_for(lambda: self.replies(identity)[before:])[0]

    def ask(self, command, heading=None, **request):
        return self.exchange(self.command(command, heading, **request))

    def code(self, command, heading=None, **request):
        return self.ask(command, heading, **request)["error"]["code"]

    def settle(self):
        """Commands are answered in order, so all before this one have been dealt with."""
        assert self.ask("result", reference="no such session")["error"]

    def on(self, topic):
        return [json.loads(message.payload) for message in list(self.heard) if message.topic == f"{ROOT}/{topic}"]

    def replies(self, identity):
        return [reply for reply in self.on(f"replies/{self.name}") if reply["id"] == identity]

    def endings(self, reference):
        sessions = (reply["session"] for reply in self.replies(None) if reply["session"])
        return [session for session in sessions if session["reference"] == reference]

    def ending(self, reference):
        return wait_for(lambda: self.endings(reference))[0]

    def decisions(self, reference):
        messages = (message for message in self.on("decisions") if message["kind"] == "decision")
        return [message for message in messages if json.loads(message["body"]["payload"])["reference"] == reference]


class Certificates:
    """A throwaway authority."""

    def __init__(self, folder):
        self.folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.ca, _ = self.issue("ca")

    def issue(self, name, valid_in_days=-1):
        key = self._key if name == "ca" else ec.generate_private_key(ec.SECP256R1())
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "ca"))
        start = datetime.now(UTC) + timedelta(days=valid_in_days)
        signs_certificates = x509.KeyUsage(True, False, False, False, False, name == "ca", False, False, False)
        certificate = (
            x509.CertificateBuilder(
                issuer, subject, key.public_key(), x509.random_serial_number(), start, start + timedelta(days=30)
            )
            .add_extension(x509.BasicConstraints(name == "ca", None), critical=True)
            .add_extension(signs_certificates, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
            .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        files = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        files[0].write_bytes(certificate.public_bytes(Encoding.PEM))
        files[1].write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        return tuple(map(str, files))


class Mosquitto:
    """Its configuration and ACL, and the station's settings, are those of docs/mqtt.md."""

    def __init__(self, folder):
        self.folder, self.port, self._process = folder, free_port(), None
        self._program = program("mosquitto")
        self.certificates = Certificates(folder)
        self.certificates.issue("broker")
        self.certificates.issue("station")
        [configuration], [acl], [settings] = documented("conf"), documented("acl"), documented("toml")
        listener = f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1"
        self.configuration = configuration.replace("listener 8883", listener).replace("/etc/mosquitto", str(folder))
        (folder / "acl").write_text(acl)
        settings = settings.replace("broker.bank.example", "127.0.0.1").replace("8883", str(self.port))
        self.settings = settings.replace("/etc/biostation", str(folder))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        (self.folder / "mosquitto.conf").write_text(self.configuration)
        self._process = subprocess.Popen([self._program, "-c", self.folder / "mosquitto.conf"])
        wait_for(self._listens)

    def send_signal(self, number):
        self._process.send_signal(number)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def application(self, account):
        return Application(account, self.port, self.certificates)

    def _listens(self):
        assert self._process.poll() is None, "Mosquitto did not start"
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


@contextmanager
def station_with_mosquitto(folder):
    """The broker has not been started. The account "archive" may receive."""
    with Mosquitto(folder) as broker, running_station(config=broker.settings) as station:
        station.reception.accounts.add_application("archive", [Scope.RECEIVE])
        yield station, broker
