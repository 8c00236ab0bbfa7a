from biostation.edge.console import operator_routes
from tests.edge.console.serving import PASSWORD, client_of, refusal, signed_in
from tests.running_station import MANAGER


def test_every_route_needs_a_sign_in_that_has_not_ended(console):
    with client_of(console, "/operator") as http:
        cookie = http.post("/sign-in", json={"name": "manager", "password": PASSWORD}).headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert http.get("/overview").is_success
        http.post("/sign-out")
        for route in operator_routes.router.routes:
            answer = http.request(*route.methods, route.path, json={}, headers={"Cookie": cookie.partition(";")[0]})
            assert refusal(answer) == (401, "unauthenticated")


def test_a_teller_sees_no_evidence_and_cannot_act_beyond_the_role(console, station):
    station.enrol("Tess")
    with signed_in(console, "teller") as http:
        http.post("/verifications", json={"reference": "tellers", "client": "Tess"})
        assert station.outcome("tellers").decision
        assert "decision" not in http.get("/record", params={"reference": "tellers"}).json()
        refused = [
            http.get("/history"),
            http.get("/referrals"),
            http.post("/clients", json={}),
            http.post("/erase", json={"client": "Tess"}),
            http.post("/unlock", json={"client": "Tess"}),
            http.post("/rulings", json={"reference": "tellers", "approve": True}),
            http.post("/switch", json={"trait": "gait", "enabled": False}),
        ]
    assert {refusal(answer) for answer in refused} == {(403, "forbidden")}


def test_a_teller_learns_who_has_the_desk_but_not_their_client(console, station, held_person):
    request = {"reference": "others", "client": "Olga", "id_checked": True, "consent": True}
    with signed_in(console, "assistant") as assistant, signed_in(console, "teller") as teller:
        assistant.post("/enrolments", json=request)
        overview = teller.get("/overview")
        assert refusal(teller.post("/cancel", json={"reference": "others"})) == (404, "unknown_reference")
    station.reception.cancel("others", MANAGER)
    assert overview.json()["desk"]["requested_by"] == "assistant"
    assert "Olga" not in overview.text


def test_an_operator_cannot_vouch_in_anothers_name(console, station):
    request = {"reference": "vouched", "client": "Vera", "id_checked": True, "consent": True, "operator": "manager"}
    with signed_in(console, "assistant") as http:
        http.post("/enrolments", json=request | {"traits": ["signature"], "distinct": True})
    station.outcome("vouched")
    assert [check.operator for check in station.reception.home.vault.client("Vera").id_checks] == ["assistant"]
