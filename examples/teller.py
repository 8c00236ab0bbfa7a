"""A teller application: it asks a station to verify a client, and believes only what the station has signed.

    python teller.py teller.json CLIENT [--activity NAME]

It needs paho-mqtt, cryptography and the file that `biostation accounts issue` prints. Exit status 0 means accepted.
"""

import argparse
import base64
import hmac
import json
import queue
import ssl
import sys
import unicodedata
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

COMMAND_LIFE = timedelta(seconds=30)
ASK_AGAIN_S = 15  # in case a reply was lost while the broker was away
MOST_ASKS = 16

Json = dict[str, Any]


class NotAccepted(Exception):
    pass


def checked_result(signed: Json, credential: Json, request: Json, *, allow_test: bool) -> Json:
    """The result, if this station signed it, for this very request, and it still holds."""
    key = load_pem_public_key(credential["public_key_pem"].encode())
    if not isinstance(key, Ed25519PublicKey):
        raise NotAccepted("the credential holds no Ed25519 key")
    try:
        key.verify(base64.b64decode(signed["signature"]), signed["payload"].encode())
    except (InvalidSignature, ValueError):
        raise NotAccepted("the signature is wrong") from None
    result: Json = json.loads(signed["payload"])
    for field, expected in ({"version": 1, "station": credential["station"], "kind": "verify"} | request).items():
        if result[field] != expected:
            raise NotAccepted(f"the result is for another {field}")
    if result["test"] and not allow_test:
        raise NotAccepted("the result comes from a test station")
    if datetime.fromisoformat(result["expires_at"]) <= datetime.now(UTC):
        raise NotAccepted("the result has expired")
    return result


def send(client: Client, credential: Json, command: str, request: Json) -> None:
    topic = f"{credential['mqtt']['topic_root']}/commands/{credential['name']}"
    heading = {"version": 1, "id": request["reference"], "expires_at": (datetime.now(UTC) + COMMAND_LIFE).isoformat()}
    body = json.dumps(heading | {"command": command, "request": request})
    signature = hmac.digest(credential["secret"].encode(), f"{topic}\n{body}".encode(), "sha256").hex()
    client.publish(topic, f"{signature}\n{body}", qos=1)


def verify(credential: Json, request: Json, certificate: list[str] | None) -> Json:
    """The signed result, not yet checked. Sending the command again is harmless, and tells how the session stands."""
    broker, replies = credential["mqtt"], queue.SimpleQueue[Json]()
    client = Client(CallbackAPIVersion.VERSION2)
    if broker["embedded"]:  # no other broker may learn the secret
        client.username_pw_set(credential["name"], credential["secret"])
    if broker["ca_pem"]:
        tls = ssl.create_default_context(cadata=broker["ca_pem"])
        if certificate:
            tls.load_cert_chain(*certificate)
        client.tls_set_context(tls)

    def on_connect(_client: Client, _data: None, _flags: object, reason: Any, _properties: object) -> None:
        if reason.is_failure:
            replies.put({"id": request["reference"], "error": {"code": "unauthenticated", "cause": reason}})
        client.subscribe(f"{broker['topic_root']}/replies/{credential['name']}", qos=1)

    client.on_connect = on_connect
    client.on_subscribe = lambda *_: send(client, credential, "verify", request)
    client.on_message = lambda _client, _data, message: replies.put(json.loads(message.payload))
    client.connect(broker["host"], broker["port"])
    client.loop_start()
    try:
        for _ in range(MOST_ASKS):
            if signed := wait_for_end(replies, request["reference"]):
                return signed
            send(client, credential, "verify", request)
        raise NotAccepted("the station gives no result")
    finally:
        client.disconnect()
        client.loop_stop()


def wait_for_end(replies: queue.SimpleQueue[Json], reference: str) -> Json | None:
    while True:
        try:
            reply = replies.get(timeout=ASK_AGAIN_S)
        except queue.Empty:
            return None
        if reply["id"] == reference and (error := reply["error"]):
            raise NotAccepted(f"{error['code']}: {error['cause']}")
        if (session := reply.get("session")) and session["reference"] == reference and session["signed"]:
            return dict(session["signed"])


def main() -> None:
    parser = argparse.ArgumentParser(description="Verify a client at a station.")
    parser.add_argument("credential", type=Path)
    parser.add_argument("client")
    parser.add_argument("--activity", default="standard")
    parser.add_argument("--certificate", nargs=2, metavar=("CERT", "KEY"), help="for a broker that asks for one")
    parser.add_argument("--allow-test", action="store_true", help="believe a test station")
    options = parser.parse_args()
    client = unicodedata.normalize("NFC", options.client)  # as the station will sign it
    request = {"reference": uuid.uuid4().hex, "client": client, "activity": options.activity}
    try:
        credential = json.loads(options.credential.read_text())
        signed = verify(credential, request, options.certificate)
        result = checked_result(signed, credential, request, allow_test=options.allow_test)
        if result["outcome"] != "accept":
            raise NotAccepted(f"{result['outcome']} ({result['reason']})")
    except (NotAccepted, OSError) as error:
        sys.exit(f"Not accepted: {error}")
    print(f"Accepted until {result['expires_at']}")


if __name__ == "__main__":
    main()
