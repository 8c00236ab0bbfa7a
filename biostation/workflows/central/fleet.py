"""How each station is doing, by its own reports and by the centre's counts."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import biostation
from biostation.central.centre import Centre
from biostation.central.clerk import REFUSED
from biostation.central.codec import Malformed, decode
from biostation.central.link.heartbeat import EVERY_S
from biostation.central.messages import Report
from biostation.central.models import other_models
from biostation.central.roster import Member
from biostation.core.clock import wall_time
from biostation.edge.verifier.decision import Reason
from biostation.edge.verifier.models import ModelStore

SILENT_AFTER_S = 4 * EVERY_S
NO_REPORT = Report(release="-", status="never seen")


@dataclass(frozen=True)
class Branch:
    station: str
    status: str  # the station's own word, or "revoked", "never seen" or "silent"
    problems: tuple[str, ...]
    last_heard_at: str | None
    release: str
    models: tuple[str, ...]
    devices: dict[str, str]
    calibration_age_days: dict[str, int | None]  # None for a device that needs one and has none
    verifications: int
    refusal_rate: float | None  # the share of them that did not end in an acceptance
    refusals: dict[str, int]  # by reason
    refused_messages: dict[str, int]

    @property
    def well(self) -> bool:
        return self.status == "revoked" or (self.status == "ok" and not self.problems)


def survey(centre: Centre, days: int) -> list[Branch]:
    models, reports, counts = ModelStore(centre.home.folder), centre.books.reports(), centre.books.counts(days)
    return [_branch(each, reports.get(each.name), counts[each.name], models) for each in centre.roster.members()]


def _branch(member: Member, filed: tuple[datetime, bytes] | None, counts: Counter[str], models: ModelStore) -> Branch:
    heard_at, report = (filed[0], _read(filed[1])) if filed else (None, NO_REPORT)
    silent = heard_at and (wall_time() - heard_at).total_seconds() > SILENT_AFTER_S
    problems = [*report.problems, *other_models(models, report)]
    if filed and report.release != biostation.__version__:
        problems.append(f"the centre runs release {biostation.__version__}")
    reasons = {name: count for name, count in counts.most_common() if not name.startswith(REFUSED)}
    verifications = sum(reasons.values())
    accepted = reasons.pop(Reason.MATCH, 0)
    return Branch(
        station=member.name,
        status="revoked" if member.revoked_at else "silent" if silent else report.status,
        problems=tuple(dict.fromkeys(problems)),
        last_heard_at=heard_at.isoformat(timespec="seconds") if heard_at else None,
        release=report.release,
        models=report.models,
        devices=dict(report.devices),
        calibration_age_days={device: _days_since(at_s) for device, at_s in report.calibrated_at_s.items()},
        verifications=verifications,
        refusal_rate=1 - accepted / verifications if verifications else None,
        refusals=reasons,
        refused_messages={name.removeprefix(REFUSED): n for name, n in counts.items() if name.startswith(REFUSED)},
    )


def _read(report: bytes) -> Report:
    try:
        read: Report = decode(Report, report)
    except Malformed:
        return Report(release="-", status="unreadable")
    return read


def _days_since(at_s: int | None) -> int | None:
    return None if at_s is None else (int(wall_time().timestamp()) - at_s) // 86_400
