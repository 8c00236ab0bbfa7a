import shutil

import pytest

from biostation.edge.sessions.accounts import ROLES
from biostation.edge.sessions.session import Session
from tests.edge.console.serving import PASSWORD, PATIENCE_S, console_on, scripted
from tests.running_station import running_station, wait_for

CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def station():
    """It has an operator for each role, named after it."""
    with running_station() as station:
        for role in ROLES:
            station.reception.accounts.add_operator(role, role, PASSWORD)
        yield station


@pytest.fixture
def console(station):
    station.visitors.current = station.visitors.choices[0]
    wait_for(lambda: all(health.state == "ready" for health in station.reception.devices()))
    with console_on(station.reception, visitors=station.visitors) as console:
        yield console


@pytest.fixture
def reception():
    with scripted() as reception:
        yield reception


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_OPTIONS) as it,
    ):
        yield it


@pytest.fixture
def open_page(browser):
    """A script's error, a breach of the content policy or an alert box fails the test."""
    troubles = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        context.on("weberror", lambda failure: troubles.append(failure.error))
        context.on("dialog", lambda box: (troubles.append(box.message), box.dismiss()))
        context.on("console", lambda line: "Content Security Policy" in line.text and troubles.append(line.text))

        def open_page(url):
            page = context.new_page()
            page.goto(url)
            return page

        yield open_page
    assert not troubles


@pytest.fixture
def held_person(monkeypatch):
    """Sessions stay at their first request until they are stopped."""
    ask = Session.ask

    def ask_and_wait(session, request):
        ask(session, request)
        session.stopped.wait(PATIENCE_S)

    monkeypatch.setattr(Session, "ask", ask_and_wait)
