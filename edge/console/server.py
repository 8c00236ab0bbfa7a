"""Serves the console from a thread."""

import os
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from biostation.core.errors import BiostationError, InputError
from biostation.core.settings.http import HttpSettings
from biostation.edge.console.address import url_of
from biostation.edge.console.visitors import Visitors

if TYPE_CHECKING:
    from biostation.edge.sessions.reception import Reception

MOST_CONNECTIONS = 200
STOP_WAIT_S = 2


class Console:
    """Inside its `with` block it answers at `url`. Whoever has `client_screen_url` sees the camera's preview."""

    url: str
    client_screen_url: str

    def __init__(
        self,
        reception: "Reception",
        *,
        metrics: Callable[[], bytes],
        health: Callable[[], tuple[bool, Mapping[str, object]]],
        warnings: Callable[[], Sequence[object]] = tuple,
        visitors: Visitors | None = None,
    ) -> None:
        self.reception, self.metrics, self.health, self.visitors = reception, metrics, health, visitors
        self.warnings = warnings  # of the daily checks, each with its check, subject, verdict, cause and remedy
        self.settings = reception.home.config.http
        self.client_token = reception.home.vault.secret("client screen").tag(self.settings.client_link).hex()
        self.closing = threading.Event()  # ends the answers that would otherwise go on
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        import uvicorn

        from biostation.edge.console.app import make_app

        home, settings = self.reception.home.folder, self.settings
        config = uvicorn.Config(
            make_app(self),
            ssl_certfile=settings.certificate_file and home / settings.certificate_file,
            ssl_keyfile=settings.key_file and home / settings.key_file,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=STOP_WAIT_S,
        )
        try:
            config.load()
        except OSError as error:
            cause = f"The certificate {settings.certificate_file} and its key cannot be used: {error.strerror}"
            raise InputError(cause, "Name two matching PEM files in the [http] table.") from None
        server = uvicorn.Server(config)
        listener = self._resources.enter_context(_listening(settings))
        self.url = url_of(settings, listener.getsockname()[1])
        self.client_screen_url = f"{self.url}/client#{self.client_token}"  # a browser never sends the fragment
        self._thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
        self._thread.start()
        self._resources.callback(self._thread.join, 2 * STOP_WAIT_S)
        self._resources.callback(setattr, server, "should_exit", True)
        return self

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._resources.close()


def _listening(settings: HttpSettings) -> socket.socket:
    """From here on callers queue, so nobody need wait for the server's thread."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        remedy = "Stop the program that has this port, or change host or port in the [http] table of station.toml."
        raise BiostationError(f"Cannot listen on {settings.host}, port {settings.port}: {why}", remedy) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small answer can be held back for 40 ms
    return listener
