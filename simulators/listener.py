"""The device's end of a socket. It serves one client at a time, and hangs up on any other."""

import select
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

CLOSE_CHECK_S = 0.2  # where shutting a socket down does not wake those who wait on it


class Listener:
    """`greet` gives the first bytes for a new client, and `hear` gets what the client sends. `busy` admits nobody."""

    def __init__(
        self,
        server: socket.socket,
        greet: Callable[[], Iterable[bytes]],
        hear: Callable[[bytes], None] = lambda _: None,
        *,
        busy: bool = False,
    ) -> None:
        self._server, self._greet, self._hear, self._busy = server, greet, hear, busy
        self._client: socket.socket | None = None
        self._writing = threading.RLock()
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="simulated server", daemon=True)
        self._thread.start()

    def write(self, pieces: Iterable[bytes]) -> None:
        """Waits while the client's end is full. With no client, the pieces go nowhere."""
        with self._writing, suppress(OSError):
            if self._client:
                for piece in pieces:
                    self._client.sendall(piece)

    def close(self) -> None:
        self._closed = True
        for end in filter(None, (self._client, self._server)):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self._thread.join()

    def _serve(self) -> None:
        with self._server:
            while not self._closed:
                ready, _, _ = select.select([*filter(None, (self._client, self._server))], [], [], CLOSE_CHECK_S)
                if self._client and self._client in ready:  # first, as it may have left to make room for the next
                    self._listen(self._client)
                elif ready:
                    with suppress(OSError):
                        self._admit(self._server.accept()[0])
        self._hang_up()

    def _admit(self, client: socket.socket) -> None:
        if self._client or self._busy:
            client.close()
            return
        with self._writing:
            self._client = client
            self.write(self._greet())

    def _listen(self, client: socket.socket) -> None:
        try:
            data = client.recv(4096)
        except OSError:
            data = b""
        if data:
            self._hear(data)
        else:
            self._hang_up()

    def _hang_up(self) -> None:
        with self._writing:
            if self._client:
                self._client.close()
            self._client = None
