"""What a service tells systemd: sd_notify(3). Without systemd it tells nobody."""

import os
import socket
from contextlib import suppress

LONGEST_HEARTBEAT_S = 2.0
HEARTBEATS_PER_WATCHDOG = 3


def notify(**fields: object) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    message = "\n".join(f"{name}={value}" for name, value in fields.items())
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):  # its time-outs then speak
        sender.settimeout(LONGEST_HEARTBEAT_S)
        sender.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def heartbeat_s() -> float:
    watchdog_s = float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6
    return min(watchdog_s / HEARTBEATS_PER_WATCHDOG, LONGEST_HEARTBEAT_S)
