"""The guided setup: it asks only what is not settled yet."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from biostation.core.errors import DeviceError, InputError
from biostation.core.progress import no_notice
from biostation.drivers.discovery import Found
from biostation.drivers.discovery.asking import SERIAL_DRIVERS, eye_tracker, probed
from biostation.edge.verifier.home import Home
from biostation.workflows.accounts import opened_accounts
from biostation.workflows.setup.answers import Answers, check_name, checked_password
from biostation.workflows.setup.binding import CAMERA_DRIVERS, Binder
from biostation.workflows.setup.certificate import REQUEST
from biostation.workflows.setup.install import FIRST_OPERATOR, made_up_name
from biostation.workflows.setup.station_file import StationFile

NONE, PROBE = "none", "probe"


class Installer(Protocol):
    """The person. `ask` repeats its question until `accept` stops raising InputError."""

    def tell(self, words: str) -> None: ...

    def confirm(self, question: str, default: bool) -> bool: ...

    def ask(self, question: str, default: str, accept: Callable[[str], object], *, secret: bool = False) -> str: ...


def interview(home: Path, answers: Answers, installer: Installer) -> None:
    """Completes `answers`. Nothing is saved: the file that it edits is a draft."""
    draft = StationFile(home)
    if not (Home.exists(home) or "name" in draft or "name" in answers.settings):
        answers.settings["name"] = installer.ask("The station's name", made_up_name(), check_name)
    answers.devices = _choose_devices(Binder(draft, scan=True), installer)
    if not _has_operator(home):
        if not answers.setup.operator:
            answers.choose(operator=installer.ask("The first operator's name", FIRST_OPERATOR, check_name))
        answers.password = installer.ask("Their password", "", checked_password, secret=True)
    if not draft.config.mqtt.host and not (home / REQUEST).exists():
        answers.choose(request_certificate=installer.confirm("Request a certificate for the bank's broker?", False))


def _choose_devices(binder: Binder, installer: Installer) -> dict[str, dict[str, Any]]:
    installer.tell("Looking for devices. Switch the wireless ones on.")
    before = binder.file.devices
    for note in binder.survey.notes:
        installer.tell(note)
    chosen = {}
    for found in binder.unbound():
        try:
            if driver := _driver_for(found, binder, installer):
                binder.bind(name := binder.free_name(driver), {"driver": driver}, found.place)
                chosen[name] = binder.file.devices[name]
        except (InputError, DeviceError) as error:
            installer.tell(str(error))
    if not any(table["driver"] == "gazepoint" for table in before.values()):
        question = "The address of the Gazepoint's computer"
        if (address := installer.ask(question, NONE, _check_tracker)) != NONE:
            chosen[binder.free_name("gazepoint")] = {"driver": "gazepoint", "at": address}
    return chosen


def _driver_for(found: Found, binder: Binder, installer: Installer) -> str | None:
    """Enter never takes a twin, a second of a kind or a wireless device, and never speaks to a port."""
    rivals = sum(other.driver == found.driver for other in binder.survey.found) - 1
    taken = any(table["driver"] == found.driver for table in binder.file.devices.values())
    sure = not (rivals or taken or found.link == "bluetooth")
    options = {"serial": [*SERIAL_DRIVERS, PROBE], "camera": [*CAMERA_DRIVERS]}.get(found.link) or [str(found.driver)]
    question = f"Use {found.description} at {found.place} as ({', '.join([*options, NONE])})"

    def check(answer: str) -> None:
        if answer not in (*options, NONE):
            raise InputError(f"{answer!r} is not among the choices", "Type one of them.")

    answer = installer.ask(question, found.driver if sure and found.driver else NONE, check)
    if answer == PROBE:
        driver = probed(found).driver
        installer.tell(f"It answers as {driver}." if driver else "No known sensor answers.")
        return driver
    return None if answer == NONE else answer


def _check_tracker(address: str) -> None:
    try:
        if address != NONE:
            eye_tracker(address)
    except DeviceError as error:
        raise InputError(error.cause, f"{error.remedy} Or answer {NONE}, and bind it later.") from None


def _has_operator(home: Path) -> bool:
    if not Home.exists(home):
        return False
    with opened_accounts(home, no_notice) as (_, accounts):
        return any(account.kind == "operator" for account in accounts.all())
