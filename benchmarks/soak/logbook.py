"""All that a soak has seen. The checks read nothing else."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from biostation.edge.sessions.messages import Signed


class Visit(NamedTuple):
    reference: str
    kind: str
    client: str
    activity: str | None = None
    impostor: bool = False


class Audited(NamedTuple):
    reference: str
    kind: str
    outcome: str
    reason: str


class Strike(NamedTuple):
    kind: str
    mid_session: bool


class Recovery(NamedTuple):
    device: str
    fault: str
    seconds: float  # infinite if it never came back


class Memory(NamedTuple):
    """The share of PSS that files back moves whenever another program loads the same libraries. The rest is ours."""

    at_s: float
    life: int
    pss_mb: float  # of the station and its device processes
    station_anonymous_mb: float
    devices_anonymous_mb: float


@dataclass
class Logbook:
    public_key_pem: str
    visits: list[Visit] = field(default_factory=list)
    told: list[tuple[str, Signed]] = field(default_factory=list)  # in any answer during the run, with its reference
    looked_up: list[tuple[str, Signed]] = field(default_factory=list)  # by reference, after the run
    delivered: list[tuple[str, Signed]] = field(default_factory=list)  # from the outbox, with the message's id
    audited: list[Audited] = field(default_factory=list)
    audit_damage: str | None = None
    mishaps: list[str] = field(default_factory=list)  # waits in vain, and refusals and errors that nobody foresaw
    strikes: list[Strike] = field(default_factory=list)
    recoveries: list[Recovery] = field(default_factory=list)  # of the outages that the station noticed
    captures: Counter[str] = field(default_factory=Counter)  # by device, in verifications
    memory: list[Memory] = field(default_factory=list)
