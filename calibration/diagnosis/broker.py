"""Signs in at the bank's broker as the station does, under another client id, and publishes nothing."""

import secrets
import ssl
import time
from collections.abc import Iterator
from pathlib import Path

from cryptography import x509
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from biostation.calibration.diagnosis.certificates import expiry
from biostation.calibration.diagnosis.finding import Check, Finding
from biostation.core.config import Config
from biostation.core.errors import InputError
from biostation.edge.mqtt.connection import CONNECT_DEADLINE_S, Route, explained

RENEW_BROKER = "Ask whoever runs the broker to renew its certificate."
ANSWER_CHECK_S = 0.1


def broker_findings(config: Config, folder: Path) -> Iterator[Finding]:
    settings = config.mqtt
    if settings.host is None:
        return
    where = f"{settings.host}:{settings.port}"
    found = Finding(subject="mqtt", check=Check.BROKER, measured=where, tolerance="signs in")
    try:
        answer, certificate = _sign_in(Route.named(settings, folder))
    except InputError as error:
        yield found.fails_with(error)
    except ssl.SSLCertVerificationError as error:
        remedy = "Correct host or ca_file in [mqtt] of station.toml, or have the broker's certificate renewed."
        yield found.fails(f"The broker at {where}: {explained(error)}", remedy)
    except OSError as error:
        remedy = "Check the network cable, that the broker runs, and host and port in [mqtt] of station.toml."
        yield found.fails(f"The broker at {where}: {explained(error)}", remedy)
    else:
        yield found.fails(
            f"The broker at {where} does not let the station in",
            "Check that this is its MQTT port, that both use TLS, and that it trusts the station's certificate.",
            when=answer is None,
        ).fails(
            f"The broker at {where} refuses the station: {answer}",
            "Correct username and password_file in [mqtt] of station.toml, or have the station's account made.",
            when=answer is not None and answer.is_failure,
        )
        if certificate:
            yield expiry("broker", certificate, config.checks.certificate_days, RENEW_BROKER)


def _sign_in(route: Route) -> tuple[ReasonCode | None, x509.Certificate | None]:
    """The broker's answer, if it gives one, and its certificate."""
    answers: list[ReasonCode] = []
    client = Client(CallbackAPIVersion.VERSION2, f"doctor{secrets.token_hex(6)}", reconnect_on_failure=False)
    client.connect_timeout = CONNECT_DEADLINE_S
    client.username_pw_set(route.username, route.password)
    client.on_connect = lambda _, __, ___, reason, ____: answers.append(reason)
    if route.tls:
        client.tls_set_context(route.tls)
    client.connect(route.host, route.port, keepalive=round(CONNECT_DEADLINE_S))  # paho allows TLS that long to begin
    try:
        line = client.socket()
        certificate = line.getpeercert(binary_form=True) if isinstance(line, ssl.SSLSocket) else None
        deadline_s = time.monotonic() + CONNECT_DEADLINE_S
        while not answers and time.monotonic() < deadline_s:
            if client.loop(ANSWER_CHECK_S) != MQTTErrorCode.MQTT_ERR_SUCCESS:
                break
    finally:
        client.disconnect()
    return answers[0] if answers else None, x509.load_der_x509_certificate(certificate) if certificate else None
