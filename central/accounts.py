"""Accounts and topic permissions at RabbitMQ, through its management API."""

import base64
import json
import re
import urllib.request
from http import HTTPStatus
from typing import Any
from urllib.error import HTTPError

from biostation.central import topics
from biostation.central.access import ACCESS_NAME, Access
from biostation.core.errors import BiostationError, InputError

DEADLINE_S = 30.0
VIRTUAL_HOST = "/"
EXCHANGE = re.escape(topics.EXCHANGE)


class BrokerAccounts:
    def __init__(self, access: Access) -> None:
        if access.administrator is None:
            raise InputError(f"{ACCESS_NAME} names no administrator", "Run this on the broker's machine.")
        self._access = access
        self._login = base64.b64encode(f"{access.administrator.username}:{access.administrator.password}".encode())
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=access.tls())
        self._opener = urllib.request.build_opener(*handlers)

    def admit_workers(self) -> None:
        worker, queue = self._access.worker, re.escape(topics.QUEUE)
        self._admit(worker.username, worker.password, queue, topics.replies("+", "+"), topics.requests("+"))

    def admit(self, station: str, password: str) -> None:
        """It may write its own requests and read its own replies, and nothing else."""
        account = topics.account(station)
        queues = rf"mqtt-subscription-{re.escape(account)}\.[0-9a-f]+qos0"
        self._admit(account, password, queues, topics.requests(station), topics.replies(station, "+"))

    def expel(self, station: str) -> None:
        """The broker also closes its connections."""
        self._call("DELETE", f"users/{topics.account(station)}")

    def _admit(self, user: str, password: str, queues: str, writes: str, reads: str) -> None:
        who, resources = {"user": user, "vhost": VIRTUAL_HOST}, f"^({queues}|{EXCHANGE})$"
        keys = {"exchange": topics.EXCHANGE, "write": _pattern(writes), "read": _pattern(reads)}
        definitions = {
            "users": [{"name": user, "password": password, "tags": []}],
            "permissions": [who | {"configure": f"^{queues}$", "write": resources, "read": resources}],
            "topic_permissions": [who | keys],
        }
        self._call("POST", "definitions", definitions)

    def _call(self, method: str, path: str, body: dict[str, Any] | None = None) -> None:
        url = f"{self._access.management_url}/api/{path}"
        headers = {"Authorization": f"Basic {self._login.decode()}", "Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers, method=method)
        try:
            self._opener.open(request, timeout=DEADLINE_S).close()
        except OSError as error:
            if not (method == "DELETE" and isinstance(error, HTTPError) and error.code == HTTPStatus.NOT_FOUND):
                cause = f"RabbitMQ at {self._access.management_url} did not change the account: {error}"
                raise BiostationError(cause, "Check that the servers run, and give the command again.") from None


def _pattern(topic: str) -> str:
    return "^" + r"\.".join("[^.]+" if level == "+" else re.escape(level) for level in topic.split("/")) + "$"
