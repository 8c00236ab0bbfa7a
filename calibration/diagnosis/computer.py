"""The box itself: its disk, its clock and the ports that the service needs."""

import errno
import shutil
import socket
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from biostation.calibration.diagnosis.finding import STATION, Check, Finding
from biostation.core.clock import EARLIEST_YEAR, clock_synchronised, wall_time
from biostation.core.config import Config
from biostation.edge.mqtt.address import LOOPBACK
from biostation.edge.verifier.home import CONFIG_NAME

FULL_GB = 0.1
CLOCK_STEP = timedelta(hours=1)  # that a clock may have been put back by
SET_CLOCK = "Run `timedatectl set-ntp true`, and name the bank's time server as NTP= in /etc/systemd/timesyncd.conf."


def disk(folder: Path, least_free_gb: float) -> Finding:
    free_gb = shutil.disk_usage(folder).free / 1e9
    cause = f"The disk of {folder} has {free_gb:.2f} GB left"
    remedy = "Run `journalctl --vacuum-size=200M`, and move recordings and old backups off this disk."
    return (
        Finding(
            subject=STATION,
            check=Check.DISK,
            measured=f"{free_gb:.1f} GB free",
            tolerance=f"at least {least_free_gb:g} GB",
        )
        .fails(cause, remedy, when=free_gb < FULL_GB)
        .warns(cause, remedy, when=free_gb < least_free_gb)
    )


def clock(folder: Path, *, live: bool) -> Finding:
    """A test home's results prove nothing to anyone, so its clock need not be synchronised."""
    now, synchronised = wall_time(), clock_synchronised()
    changed = datetime.fromtimestamp(max(path.stat().st_mtime for path in (folder, *folder.glob(CONFIG_NAME))), UTC)
    measured = f"{now:%Y-%m-%d %H:%M} UTC, {'' if synchronised else 'not '}synchronised"
    return (
        Finding(
            subject=STATION, check=Check.CLOCK, measured=measured, tolerance="synchronised" if live else "plausible"
        )
        .fails(
            f"The clock says {now:%Y-%m-%d %H:%M} UTC, which is in the past",
            f"{SET_CLOCK} If it is wrong after every power cut, replace the clock's battery.",
            when=now.year < EARLIEST_YEAR or (now < changed - CLOCK_STEP and not synchronised),
        )
        .warns(
            "The clock is not synchronised, so the times in results may be wrong",
            SET_CLOCK,
            when=live and not synchronised,
        )
    )


def ports(config: Config) -> Iterator[Finding]:
    """Only while no service runs, as it holds them itself."""
    wanted = {"http": (config.http.host, config.http.port)}
    if config.mqtt.host is None:
        wanted["mqtt"] = (LOOPBACK, config.mqtt.port)
    for table, (host, port) in wanted.items():
        found = Finding(subject=table, check=Check.BUSY_PORT, measured=f"{host}, port {port}", tolerance="free")
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            change = f"change [{table}] in station.toml."
            found = found.fails(
                f"Another program listens on {host}, port {port}",
                f"Stop it; `ss -ltnp 'sport = :{port}'` names it. Or {change}",
                when=error.errno == errno.EADDRINUSE,
            ).fails(f"The service cannot listen on {host}, port {port}", f"Compare it with `ip address`, and {change}")
        yield found
