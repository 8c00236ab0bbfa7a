"""A short soak, and proof on doctored logbooks that each of its checks can fail."""

import math
from collections import Counter

import pytest

from benchmarks.soak.checks import endurance, safety
from benchmarks.soak.faults import KINDS, SIGKILL, plan_faults
from benchmarks.soak.logbook import Audited, Logbook, Memory, Recovery, Strike, Visit
from benchmarks.soak.run import soak
from benchmarks.soak.surroundings import MOSQUITTO
from biostation.drivers import DRIVERS
from biostation.edge.sessions.messages import Result
from biostation.edge.sessions.signing import Signer
from biostation.workflows.throwaway import throwaway_home

QUICK_KITS = (("infrared-camera", "r503", "mr100"), ("xg-vein", "witmotion-ble"))


def breaches(findings):
    return [breach for finding in findings for breach in finding.breaches]


@pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
def test_a_short_soak_with_every_kind_of_fault_is_safe(tmp_path_factory):
    faults = plan_faults(seed=1, seconds=25, count=len(KINDS), devices=DRIVERS.names())
    logbook = soak(tmp_path_factory.mktemp("soak"), 1, faults, QUICK_KITS)
    assert breaches(safety(logbook)) == []
    assert {strike.kind for strike in logbook.strikes} == set(KINDS)
    assert any(visit.impostor for visit in logbook.visits)
    assert any(signed.result.outcome == "accept" for _, signed in logbook.looked_up)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_plan_has_every_kind_and_spares_one_long_life(seed):
    plan = plan_faults(seed, 1800, 240, DRIVERS.names())
    assert plan == plan_faults(seed, 1800, 240, DRIVERS.names())
    assert min(sum(fault.kind == kind for fault in plan) for kind in KINDS) >= 5
    assert not [fault for fault in plan if fault.kind == SIGKILL and 600 < fault.at_s < 1680]


@pytest.fixture(scope="module")
def signer():
    with throwaway_home("format = 1") as home:
        return Signer(home.vault)


@pytest.fixture
def sign(signer):
    def sign(reference, outcome, **changes):
        usual = {"kind": "verify", "client": "ada", "activity": "standard", "traits": ("voice", "vein")}
        rest = {"station": "soak", "test": True, "reason": "some", "requested_by": "teller"}
        times = {"decided_at": "", "expires_at": "", "clock_synchronised": True}
        return signer.sign(Result(reference=reference, outcome=outcome, **usual | rest | times | changes))

    return sign


def enter(logbook, signed, *, impostor=False):
    result = signed.result
    logbook.visits.append(Visit(result.reference, "verify", "ada", "standard", impostor))
    logbook.told.append((result.reference, signed))
    logbook.looked_up.append((result.reference, signed))
    logbook.delivered.append((f"id-{result.reference}", signed))
    logbook.audited.append(Audited(result.reference, "verify", result.outcome, result.reason))


def weighings(life, minutes, station=0.0, devices=0.0):
    return [Memory(60 * at, life, 500, 150 + at * station, 230 + at * devices) for at in range(minutes)]


@pytest.fixture
def logbook(signer, sign):
    """Of a full run without a breach, in which the outbox once repeated itself."""
    logbook = Logbook(signer.public_key_pem, captures=Counter(DRIVERS.names()), memory=weighings(2, 18, 0.1))
    for number in range(500):
        impostor = number % 3 == 1
        enter(logbook, sign(str(number), "refer" if impostor else "accept"), impostor=impostor)
    logbook.delivered.insert(0, logbook.delivered[0])
    logbook.strikes = [Strike(kind, True) for kind in KINDS] * 25
    logbook.recoveries = [Recovery("r503", "unplug", 4.9)]
    return logbook


def test_a_sound_logbook_passes(logbook):
    assert breaches(safety(logbook) + endurance(logbook, 30)) == []


UNSAFE = {
    "an impostor was accepted": lambda log, sign: enter(log, sign("x", "accept"), impostor=True),
    "too few traits": lambda log, sign: enter(log, sign("x", "accept", traits=("face", "face3d"))),
    "x verify: 0 results by reference": lambda log, _: log.visits.append(Visit("x", "verify", "ada")),
    "1 ruling: 0 results by": lambda log, sign: log.delivered.append(("y", sign("1", "approved", kind="ruling"))),
    "the outbox gave 0": lambda log, _: log.delivered.pop(),
    "the outbox gave 2": lambda log, sign: log.delivered.append(("new id", sign("0", "accept"))),
    "the outbox gave 1": lambda log, sign: log.delivered.append((log.delivered.pop()[0], sign("499", "abandoned"))),
    "the id id-1 to 2": lambda log, _: log.delivered.append(("id-1", log.delivered.pop()[1])),
    "the audit trail holds 0": lambda log, _: log.audited.pop(),
    "the audit trail holds 2": lambda log, _: log.audited.append(log.audited[0]),
    "the audit trail holds 1": lambda log, _: log.audited.append(log.audited.pop()._replace(outcome="accept")),
    "does not verify": lambda log, _: setattr(log, "audit_damage", "cut short"),
    "told another result": lambda log, sign: log.told.append(("0", sign("0", "abandoned"))),
    "x: its result belongs to another": lambda log, sign: enter(log, sign("x", "refer", client="bob")),
    "2: its result belongs to another": lambda log, sign: log.told.append(("2", sign("0", "accept"))),
    "wrong signature": lambda log, sign: enter(
        log, sign("x", "refer").model_copy(update={"signature": sign("y", "refer").signature})
    ),
    "in vain": lambda log, _: log.mishaps.append("Waited in vain"),
}


@pytest.mark.parametrize("expected", UNSAFE)
def test_a_doctored_logbook_is_unsafe(logbook, sign, expected):
    UNSAFE[expected](logbook, sign)
    [breach] = breaches(safety(logbook))
    assert expected in breach


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("recoveries", [Recovery("r503", "stall", 5.1)], "r503 took 5.1 s"),
        ("recoveries", [Recovery("r503", "stall", math.inf)], "r503 took inf s"),
        ("recoveries", [], "no outage"),
        ("memory", weighings(1, 5) + weighings(2, 18, station=0.6), "Memory grows"),
        ("memory", weighings(2, 18, devices=1.6), "Memory grows"),
        ("memory", weighings(1, 9) + weighings(2, 9), "long enough"),
        ("memory", [], "long enough"),
        ("strikes", [Strike(kind, True) for kind in KINDS], "Too few faults"),
        ("strikes", [Strike("unplug", True)] * 200, "never struck"),
        ("captures", Counter(DRIVERS.names()[1:]), "Never asked in a verification: neo-pen"),
        ("visits", [], "Too few sessions"),
        ("visits", [Visit(str(number), "verify", "ada") for number in range(1, 500, 3)], "Too few were accepted"),
    ],
)
def test_a_doctored_logbook_lacks_endurance(logbook, field, value, expected):
    setattr(logbook, field, value)
    assert any(expected in breach for breach in breaches(endurance(logbook, 30)))
