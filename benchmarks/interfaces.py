"""One running station through Python, HTTP, MQTT and the operator's screen, with few clients and with many.

The simulators play as fast as the drivers take it, so a verification's time holds no waiting for a person.
"""

import itertools
import math
import statistics
import time
from collections.abc import Callable

import httpx

from biostation.edge.console.operator_routes import PREFIX
from biostation.edge.sessions.messages import Caller, EnrolRequest, Scope, VerifyRequest
from biostation.edge.vault import EnrolMode
from biostation.workflows.demo.serve import DemoService, serving_demo
from examples import teller

SIZES = (100, 1_000, 10_000)
REPEATS = 9
CLIENT = "client"
PROGRAM = Caller(name="program", channel="python", scopes=frozenset(Scope))
_references = map(str, itertools.count())


def outcome_of(demo: DemoService, reference: str) -> str | None:
    while (session := demo.service.reception.session(reference, PROGRAM)).state == "running":
        time.sleep(0.005)
    return session.outcome


def calls(demo: DemoService, application: httpx.Client, screen: httpx.Client) -> dict[str, Callable[[], object]]:
    def request() -> dict[str, str]:
        return {"reference": next(_references), "client": CLIENT, "activity": "standard"}

    def python() -> None:
        assert (
            outcome_of(demo, demo.service.reception.verify(VerifyRequest(**request()), PROGRAM).reference) == "accept"
        )

    def http() -> None:
        reference = application.post("/verifications", json=request()).json()["reference"]
        assert application.get("/session", params={"reference": reference, "wait_s": 60}).json()["outcome"] == "accept"

    def mqtt() -> None:
        assert '"outcome":"accept"' in teller.verify(demo.credential, request(), None)["payload"]

    return {
        "Verification, Python": python,
        "Verification, HTTP": http,
        "Verification, MQTT, with connecting": mqtt,
        "Enrolment status, HTTP": lambda: application.post(
            "/enrolment-status", json={"client": CLIENT}
        ).raise_for_status(),
        "Screen: overview": lambda: screen.get("/overview").raise_for_status(),
        "Screen: history": lambda: screen.get("/history").raise_for_status(),
        "Screen: search for a client": lambda: screen.post("/clients", json={"text": "other-7"}).raise_for_status(),
    }


def median_ms(call: Callable[[], object]) -> str:
    seconds = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return f"{1e3 * statistics.median(seconds):.0f} ms"


def main() -> None:
    with serving_demo(None, math.inf, ["neo-pen", "mr100", "r503"]) as demo:
        reception, url, login = demo.service.reception, demo.service.console.url, demo.credential
        application = httpx.Client(base_url=f"{url}/api/v1", auth=(login["name"], login["secret"]), timeout=90)
        screen = httpx.Client(base_url=url + PREFIX, headers={"Origin": url}, timeout=90)
        screen.post("/sign-in", json={"name": demo.operator, "password": demo.password}).raise_for_status()
        reception.desk.wait_until_settled(60)
        reception.enrol(EnrolRequest(reference="enrol", client=CLIENT, id_checked=True, consent=True), PROGRAM)
        assert outcome_of(demo, "enrol") == "enrolled"
        vault, timed = reception.home.vault, calls(demo, application, screen)
        templates, columns = vault.templates(CLIENT)[:1], []
        for enrolled, clients in itertools.pairwise((0, *SIZES)):
            for start in range(enrolled, clients, 100):
                with vault.transaction():
                    for number in range(start, start + 100):
                        vault.enrol(f"other-{number}", templates, mode=EnrolMode.NEW, operator="bench", digests=())
            columns.append([median_ms(call) for call in timed.values()])
    print(f"| Median of {REPEATS} |", " | ".join(f"{size:,} clients" for size in SIZES), "|\n|-|" + "-|" * len(SIZES))
    for row in zip(timed, *columns, strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
