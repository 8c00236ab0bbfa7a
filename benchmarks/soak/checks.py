"""What must hold of a logbook. Safety holds on any computer; endurance needs one that keeps up."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import linear_regression

import numpy as np
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from benchmarks.soak.faults import KINDS
from benchmarks.soak.logbook import Audited, Logbook, Visit
from biostation.core.config import STANDARD_ACTIVITIES
from biostation.drivers import DRIVERS
from biostation.edge.modalities import TRAITS
from biostation.edge.sessions.messages import Kind, Result, Signed, Verdict

BACK_WITHIN_S = 5.0
FULL_RUN_MINUTES, LEAST_SESSIONS, LEAST_FAULTS = 30, 500, 200
LEAST_ACCEPTED_SHARE = 0.5  # of genuine sessions, whatever the faults
WARM_UP_S, LEAST_WEIGHED_S = 180.0, 600.0
STATION_MB_PER_MINUTE = 0.5
DEVICES_MB_PER_MINUTE = 1.5  # their sum wanders by 20 MB as faults restart them


@dataclass(frozen=True)
class Finding:
    check: str
    figures: str
    breaches: Sequence[str]


def safety(logbook: Logbook) -> list[Finding]:
    return [_acceptances(logbook), _one_result_each(logbook), _signatures(logbook), _mishaps(logbook)]


def endurance(logbook: Logbook, minutes: float) -> list[Finding]:
    return [_genuine(logbook), _recoveries(logbook), _memory(logbook, minutes), _load(logbook, minutes)]


def verifications(logbook: Logbook, *, impostor: bool) -> list[tuple[Visit, Result]]:
    """Every different result of these visits, by whichever way it came."""
    visits = {visit.reference: visit for visit in logbook.visits if visit.impostor == impostor}
    results = (signed.result for signed in _all_signed(logbook))
    return [(visits[each.reference], each) for each in results if each.kind is Kind.VERIFY and each.reference in visits]


def _all_signed(logbook: Logbook) -> list[Signed]:
    return list(dict.fromkeys(signed for _, signed in logbook.told + logbook.looked_up + logbook.delivered))


def _acceptances(logbook: Logbook) -> Finding:
    impostors = verifications(logbook, impostor=True)
    accepted = [visit.reference for visit, result in impostors if result.outcome is Verdict.ACCEPT]
    breaches = [f"{reference}: an impostor was accepted" for reference in accepted]
    for visit, result in verifications(logbook, impostor=False):
        sources = {TRAITS[trait].source for trait in result.traits}
        if result.outcome is Verdict.ACCEPT and len(sources) < STANDARD_ACTIVITIES[str(visit.activity)].sources:
            breaches.append(f"{visit.reference}: accepted on too few traits")
    scored = sum(bool(result.traits) for _, result in impostors)
    figures = f"{len(accepted)} of {len(impostors)} impostors accepted, {scored} scored: {_endings(impostors)}"
    return Finding("No wrong acceptance", figures, breaches)


def _one_result_each(logbook: Logbook) -> Finding:
    deliveries = list(dict.fromkeys(logbook.delivered))  # the outbox may repeat itself, word for word
    uses = Counter(identity for identity, _ in deliveries)
    breaches = [
        f"The outbox gave the id {identity} to {count} results" for identity, count in uses.items() if count > 1
    ]
    breaches += _disagreements(logbook, [signed for _, signed in deliveries])
    breaches += _strays(logbook)
    if logbook.audit_damage:
        breaches.append(f"The audit trail does not verify: {logbook.audit_damage}")
    figures = (
        f"{len(logbook.visits)} requests; results and rulings: {len(logbook.looked_up)} by reference, "
        f"{len(deliveries)} from the outbox (and {len(logbook.delivered) - len(deliveries)} repeats of an id), "
        f"{len(logbook.audited)} in the audit trail"
    )
    return Finding("No result lost or doubled", figures, breaches)


def _disagreements(logbook: Logbook, deliveries: Sequence[Signed]) -> Iterator[str]:
    finals, told = (_by_request(signed for _, signed in pairs) for pairs in (logbook.looked_up, logbook.told))
    delivered = _by_request(deliveries)
    audited: defaultdict[tuple[str, str], list[Audited]] = defaultdict(list)
    for entry in logbook.audited:
        audited[entry.reference, entry.kind].append(entry)
    requests = {(visit.reference, visit.kind) for visit in logbook.visits}
    for request in sorted(requests.union(finals, told, delivered, audited)):
        name = " ".join(request)
        if len(finals[request]) != 1:
            yield f"{name}: {len(finals[request])} results by reference"
            continue
        [final] = finals[request]
        if delivered[request] != [final]:
            yield f"{name}: the outbox gave {len(delivered[request])} results instead of just this one"
        if audited[request] != [(*request, final.result.outcome, final.result.reason)]:
            yield f"{name}: the audit trail holds {len(audited[request])} results instead of just this one"
        if set(told[request]) - {final}:
            yield f"{name}: the teller was told another result"


def _strays(logbook: Logbook) -> Iterator[str]:
    requested = {(visit.reference, visit.client, visit.activity) for visit in logbook.visits}
    for reference, signed in dict.fromkeys(logbook.told + logbook.looked_up):
        result = signed.result
        if result.reference != reference or (reference, result.client, result.activity) not in requested:
            yield f"{reference}: its result belongs to another request"


def _by_request(results: Iterable[Signed]) -> defaultdict[tuple[str, str], list[Signed]]:
    grouped = defaultdict(list)
    for signed in results:
        grouped[signed.result.reference, str(signed.result.kind)].append(signed)
    return grouped


def _signatures(logbook: Logbook) -> Finding:
    key = load_pem_public_key(logbook.public_key_pem.encode())
    assert isinstance(key, Ed25519PublicKey)
    results, breaches = _all_signed(logbook), []
    for signed in results:
        try:
            key.verify(base64.b64decode(signed.signature), signed.payload.encode())
        except InvalidSignature:
            breaches.append(f"{signed.result.reference}: a wrong signature")
    return Finding("Every result is signed", f"{len(results) - len(breaches)} of {len(results)}", breaches)


def _mishaps(logbook: Logbook) -> Finding:
    return Finding("No hang, crash or unforeseen error", f"{len(logbook.mishaps)} seen", logbook.mishaps)


def _genuine(logbook: Logbook) -> Finding:
    genuine = verifications(logbook, impostor=False)
    accepted = sum(result.outcome is Verdict.ACCEPT for _, result in genuine)
    too_few = accepted <= LEAST_ACCEPTED_SHARE * len(genuine)
    figures = f"{accepted} of {len(genuine)}: {_endings(genuine)}"
    return Finding("Most genuine clients are accepted", figures, ["Too few were accepted"] * too_few)


def _recoveries(logbook: Logbook) -> Finding:
    check, seconds = f"Each device is back within {BACK_WITHIN_S:.0f} s", [each.seconds for each in logbook.recoveries]
    if not seconds:
        return Finding(check, "no outage", ["The station noticed no outage"])
    late = [each for each in logbook.recoveries if each.seconds > BACK_WITHIN_S]
    p95_s = np.percentile(seconds, 95, method="higher")
    slowest = {each.fault: each.seconds for each in sorted(logbook.recoveries, key=lambda each: each.seconds)}
    by_fault = ", ".join(f"{fault} {longest_s:.1f}" for fault, longest_s in slowest.items())
    figures = f"{len(seconds)} outages: p95 {p95_s:.1f} s, at most {max(seconds):.1f} s ({by_fault})"
    return Finding(check, figures, [f"{each.device} took {each.seconds:.1f} s after {each.fault}" for each in late])


def _memory(logbook: Logbook, minutes: float) -> Finding:
    """Over the longest life. A short run shows its slope, but cannot tell a leak from caches that fill."""
    check = "Memory is flat"
    lives = [[each for each in logbook.memory if each.life == life] for life in {each.life for each in logbook.memory}]
    life = max(lives, key=len, default=[])
    warm = [each for each in life if each.at_s >= life[0].at_s + WARM_UP_S]
    judged = bool(warm) and warm[-1].at_s - warm[0].at_s >= LEAST_WEIGHED_S
    weighed = warm if judged else life
    too_short = ["No life of the station was long enough"] * (not judged and minutes >= FULL_RUN_MINUTES)
    if len(weighed) < 2:
        return Finding(check, "not measured", too_short)
    at_s, _, pss_mb, station_mb, devices_mb = zip(*weighed, strict=True)
    total, own, of_devices = (60 * linear_regression(at_s, each).slope for each in (pss_mb, station_mb, devices_mb))
    figures = (
        f"PSS {min(pss_mb):.0f} to {max(pss_mb):.0f} MB, {total:+.2f} MB a minute; its anonymous share {own:+.2f} in "
        f"the station (limit {STATION_MB_PER_MINUTE}) and {of_devices:+.2f} in the devices ({DEVICES_MB_PER_MINUTE}); "
        f"over the last {(at_s[-1] - at_s[0]) / 60:.1f} minutes of a life of {(at_s[-1] - life[0].at_s) / 60:.1f}"
    )
    if not judged:
        return Finding(check, f"{figures}, which is too short to judge", too_short)
    grows = own > STATION_MB_PER_MINUTE or of_devices > DEVICES_MB_PER_MINUTE
    return Finding(check, figures, ["Memory grows"] * grows)


def _load(logbook: Logbook, minutes: float) -> Finding:
    share, kinds = minutes / FULL_RUN_MINUTES, Counter(strike.kind for strike in logbook.strikes)
    sessions = sum(visit.kind == Kind.VERIFY for visit in logbook.visits)
    unused = [device for device in DRIVERS.names() if not logbook.captures[device]]
    shortfalls = {
        "Too few sessions": sessions < LEAST_SESSIONS * share,
        "Too few faults": kinds.total() < LEAST_FAULTS * share,
        "A kind of fault never struck": share >= 1 and set(kinds) != set(KINDS),
        f"Never asked in a verification: {', '.join(unused)}": share >= 1 and bool(unused),
    }
    figures = (
        f"{sessions} verifications; {kinds.total()} faults, {sum(each.mid_session for each in logbook.strikes)} in "
        f"mid-session: {_counts(kinds)}; captures: {_counts(logbook.captures)}"
    )
    return Finding("The load was enough", figures, [shortfall for shortfall, found in shortfalls.items() if found])


def _endings(pairs: Iterable[tuple[Visit, Result]]) -> str:
    return _counts(Counter(result.reason for _, result in pairs))


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counter.most_common())
