"""Both screens in Chromium."""

import re
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from biostation.calibration.diagnosis.finding import Finding
from biostation.core.samples import Audio, Image, PenTrace
from biostation.edge.sessions import reception as reception_module
from biostation.edge.sessions.messages import DeskState, Step
from biostation.edge.sessions.session import Session
from biostation.edge.vault import Standing
from tests.edge.console.serving import PASSWORD, PATIENCE_S, console_on, scripted, session
from tests.running_station import MANAGER, wait_for

SCRIPT, TOPIC = "<script>alert(1)</script>", "a/+#"
NOTE = "<img src=x onerror=alert(2)> passport seen"


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def go_to(page, tab):
    page.bring_to_front()  # a covered tab draws once a second, and each click waits for two frames
    page.get_by_role("navigation").get_by_role("button", name=tab).click()


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    return page


def verify(page, client):
    go_to(page, "Verify")
    page.get_by_label("Client", exact=True).fill(client)
    press(page, "Start verification")


def choose_visitor(page, visitors, number):
    page.get_by_label("Demo: who is at the desk").select_option(visitors.choices[number])
    wait_for(lambda: visitors.current == visitors.choices[number])


def again_on_the_same_port(console):
    successor = console_on(console.reception)
    successor.settings = console.settings.model_copy(update={"port": urlsplit(console.url).port})
    return successor


@pytest.fixture
def hints_read(monkeypatch):
    """The person takes a second try only once this is set, and results stay until the next session."""
    read, ask = threading.Event(), Session.ask

    def ask_when_read(session, request):
        if request.hint:
            session.show(request.trait, request.device, state="asked", prompt=request.prompt, hint=request.hint)
            read.wait(PATIENCE_S)
        ask(session, request)

    monkeypatch.setattr(Session, "ask", ask_when_read)
    monkeypatch.setattr(reception_module, "RESULT_SHOWN_S", PATIENCE_S)
    return read


def test_enrolment_acceptance_retry_referral_ruling_and_erasure(station, console, open_page, hints_read):
    name = SCRIPT
    operator = sign_in(open_page(console.url), "manager")
    with operator.context.expect_page() as opened:
        operator.get_by_role("link", name="Client's screen").click()
    client, desk = opened.value, operator.locator(".desk")
    for page in (operator, client):
        expect(page.get_by_text("Test station: not for real business")).to_be_visible()

    go_to(operator, "Enrol")
    operator.get_by_label("Client", exact=True).fill(name)
    expect(operator.get_by_label("Walk")).to_be_checked()
    operator.get_by_label("I have checked the client's ID").check()
    press(operator, "Start enrolment")
    expect(operator.get_by_label("The client consents")).to_be_focused()
    operator.get_by_label("The client consents").check()
    hints_read.set()
    press(operator, "Start enrolment")
    expect(heading(desk, "Enrolled")).to_be_visible()
    expect(client.get_by_text("You are now enrolled.")).to_be_visible()

    hints_read.clear()
    choose_visitor(operator, station.visitors, 3)
    verify(operator, name)
    expect(client.get_by_text("Once more, please.")).to_be_visible()
    expect(desk.get_by_text("Another try:")).to_be_visible()
    hints_read.set()
    expect(heading(desk, "Accepted")).to_be_visible()
    expect(desk.get_by_text(name, exact=True)).to_be_visible()
    expect(desk.get_by_role("row", name="Signature")).to_contain_text("+")
    expect(client.get_by_role("main")).to_have_text("Thank youYour identity is confirmed.")

    choose_visitor(operator, station.visitors, 1)
    verify(operator, name)
    expect(heading(desk, "Referred")).to_be_visible()
    expect(client.get_by_role("main")).to_have_text("A member of staff will help youPlease stay at the desk.")
    go_to(operator, "Referrals")
    press(operator.get_by_role("row", name=name), "Review")
    operator.get_by_label("Note").fill(NOTE)
    press(operator, "Approve")
    expect(operator.get_by_role("row", name=name)).to_have_count(0)
    go_to(operator, "History")
    press(operator.get_by_role("row", name=name).filter(has_text="Approved"), "Details")
    expect(operator.get_by_role("dialog")).to_contain_text(NOTE)
    press(operator, "Close")
    assert station.reception.history(MANAGER)[0].ruling.result.ruled_by == "manager"

    go_to(operator, "Clients")
    press(operator.get_by_role("row", name=name), "Erase")
    expect(operator.get_by_role("button", name="Erase for good")).to_be_disabled()
    operator.get_by_label("Type the client's name").fill(name)
    press(operator, "Erase for good")
    expect(operator.get_by_text(name)).to_have_count(0)
    assert not station.reception.enrolment_status(name, MANAGER).enrolled


def test_a_lock_out_is_lifted_and_a_cancel_clears_the_clients_screen(station, console, open_page, request):
    station.enrol(TOPIC, distinct=True)
    station.reception.home.vault.set_standing(TOPIC, Standing(failures=3))
    operator, client = sign_in(open_page(console.url), "assistant"), open_page(console.client_screen_url)
    go_to(operator, "Clients")
    operator.get_by_label("Only those who are locked out").check()
    press(operator.get_by_role("row", name=TOPIC), "Lift the lock-out")
    expect(operator.get_by_text("No client was found.")).to_be_visible()

    request.getfixturevalue("held_person")
    verify(operator, TOPIC)
    expect(client.locator(".request")).to_be_visible()
    press(operator, "Cancel the session")
    expect(heading(operator, "Abandoned")).to_be_visible()
    expect(heading(client, "Welcome")).to_be_visible()


def test_an_old_acceptance_is_never_shown_as_a_new_one(station, console, open_page):
    station.enrol("Rita", distinct=True)
    page = open_page("about:blank")
    page.clock.install()
    page.goto(console.url)
    sign_in(page, "teller").get_by_label("reference").fill("once")
    page.get_by_label("Client", exact=True).fill("Rita")
    press(page, "Start verification")
    expect(heading(page, "Accepted")).to_be_visible()
    page.clock.fast_forward("03:00")
    expect(page.get_by_text("The desk is free.")).to_be_visible()
    page.get_by_label("reference").fill("once")
    page.get_by_label("Client", exact=True).fill("Rita")
    press(page, "Start verification")
    expect(page.get_by_text("That reference was used before")).to_be_visible()
    expect(heading(page, "Accepted")).to_have_count(0)


def test_an_engineer_sees_a_fault_switches_a_trait_and_makes_a_test_capture(station, console, open_page):
    page = sign_in(open_page(console.url), "engineer")
    expect(page.get_by_role("navigation").get_by_role("button")).to_have_text(["Devices"])
    walk = page.locator(".devices li", has_text="Walk")
    press(walk, "Switch off")
    expect(walk).to_contain_text("Switched off")
    press(walk, "Switch on")
    press(walk, "Test capture")
    expect(heading(page, "Captured")).to_be_visible()
    station.rig.inject("mr100", "unplug")
    try:
        expect(walk).to_contain_text("Faulty")
        expect(walk.locator(".notice")).to_contain_text(re.compile(r"\w.+\. \w.+\."))  # a cause and a remedy
    finally:
        station.rig.restore("mr100")
    expect(walk).to_contain_text("Ready")


def test_the_operators_screen_recovers_from_a_restart_and_obeys_a_revocation(station, open_page):
    station.reception.accounts.add_operator("leaver", "teller", PASSWORD)
    with console_on(station.reception) as console:
        page = sign_in(open_page(console.url), "leaver", "wrong")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        sign_in(page, "leaver")
        expect(page.get_by_role("navigation").get_by_role("button")).to_have_text(["Verify", "Devices"])
    expect(page.get_by_text("The station does not answer")).to_be_visible()
    with again_on_the_same_port(console):
        expect(heading(sign_in(page, "leaver"), "Verify")).to_be_visible()
        station.reception.accounts.revoke("leaver")
        expect(page.get_by_text("You have been signed out.")).to_be_visible()


def asked(*traits, dot=None):
    steps = tuple(Step(trait=trait, device=trait, state="asked", prompt="Look at the camera.") for trait in traits)
    return DeskState(session=session(), steps=steps, dot=dot)


PAINTED = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"


def test_previews_are_drawn_and_vanish_with_the_station_which_the_screen_finds_again(reception, open_page):
    reception.now = asked("signature", "face", "voice")
    with console_on(reception) as console:
        page = open_page(console.client_screen_url)
        expect(page.locator(".request")).to_have_count(3)
        reception.taps["signature"](PenTrace(np.arange(2.0), np.eye(2), None, np.zeros(2, int)))
        reception.taps["face"](Image(np.full((48, 64, 3), 200, np.uint8)))
        reception.taps["voice"](Audio(np.float32([1, -1]), 16_000))
        for canvas in (".trace", ".mirror canvas"):
            wait_for(lambda canvas=canvas: page.locator(canvas).evaluate(PAINTED))
        expect(page.locator(".meter span").last).to_have_css("--level", "1")
    expect(heading(page, "This desk is not available just now")).to_be_visible()
    expect(page.locator("canvas, .meter")).to_have_count(0)
    reception.now = DeskState()
    with again_on_the_same_port(console):
        expect(heading(page, "Welcome")).to_be_visible()


def test_the_clients_screen_clears_when_the_station_falls_silent(reception, open_page, monkeypatch):
    monkeypatch.setattr("biostation.edge.console.client_feed.HEARTBEAT_S", PATIENCE_S)
    reception.now = asked("face")
    with console_on(reception) as console:
        page = open_page("about:blank")
        page.clock.install()
        page.goto(console.client_screen_url)
        expect(page.locator(".request")).to_be_visible()
        page.route("**/site.json", lambda route: route.abort())
        page.clock.fast_forward(4000)
        expect(heading(page, "This desk is not available just now")).to_be_visible()


def test_the_dot_the_sleeping_pen_and_german(open_page):
    with scripted('[http]\nport = 0\nlanguage = "de"') as reception, console_on(reception) as console:
        expect(heading(open_page(f"{console.url}/client"), "Dieser Bildschirm ist nicht verbunden")).to_be_visible()
        reception.now = asked("gaze", dot=(0.25, 0.75))
        page = open_page(console.client_screen_url)
        expect(heading(page, "Schauen Sie in die Kamera.")).to_be_visible()
        expect(page.locator("html")).to_have_attribute("lang", "de")
        box = page.locator(".dot").bounding_box()
        assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx((320, 600), abs=1)
        reception.now = DeskState(session=session(), steps=(Step(trait="signature", device="pen", state="wake"),))
        expect(heading(page, "Bitte aktivieren Sie den Stift")).to_be_visible()
        expect(page.get_by_text("Akku 37 %")).to_be_visible()
        expect(page.locator(".dot")).to_be_hidden()


def test_a_warning_of_the_daily_checks_stands_above_every_view_until_it_is_mended(station, open_page):
    warnings = [Finding(subject="mqtt", check="certificate").warns(SCRIPT, "Renew it.")]
    with console_on(station.reception, warnings=lambda: warnings) as console:
        operator = sign_in(open_page(console.url), "teller")
        go_to(operator, "Devices")
        expect(operator.locator(".warnings")).to_contain_text(f"will expire soon. Please tell your support.{SCRIPT}")
        warnings.clear()
        expect(operator.locator(".warnings")).to_be_empty()
