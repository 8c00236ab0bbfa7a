"""Makes a station, or brings one up to date. Each step looks at what is there, so it is safe to run again."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biostation.core.errors import InputError
from biostation.core.progress import Notice, no_notice
from biostation.drivers import DRIVERS
from biostation.edge.sessions.accounts import Accounts
from biostation.edge.vault.recovery import has_recovery_key, make_recovery_key
from biostation.edge.verifier.home import FIRST_BOOT_NAME, Home, key_file_of
from biostation.workflows.setup import system
from biostation.workflows.setup.answers import Answers
from biostation.workflows.setup.binding import ADDRESSED_DRIVERS, Binder, Unbindable, at_address, identity_in
from biostation.workflows.setup.certificate import CERTIFICATE, REQUEST, CertificateImport, request_certificate
from biostation.workflows.setup.changes import Changes
from biostation.workflows.setup.kernels import compile_kernels
from biostation.workflows.setup.layout import SYSTEM_KEY, Layout
from biostation.workflows.setup.simulated import simulated_devices
from biostation.workflows.setup.station_file import StationFile

FIRST_OPERATOR, FIRST_ROLE = "manager", "manager"
PASSWORD_BYTES = 12


@dataclass
class Summary:
    name: str
    home: Path
    live: bool
    devices: dict[str, str] = field(default_factory=dict)  # each one's driver
    key_file: Path | None = None
    # These three are set only by the run that makes them.
    operator: str | None = None
    password: str | None = None  # if it was made up
    recovery_key: str | None = None


class Installation:
    """All that can be refused is refused while this is built, before anything is changed."""

    def __init__(self, layout: Layout, answers: Answers, changes: Changes, *, watched: bool = True) -> None:
        """When it is not `watched`, a device that cannot be bound is left for later."""
        self._layout, self._answers, self._changes, self._watched = layout, answers, changes, watched
        self._file = StationFile(layout.home)
        self._is_new, self._live = not Home.exists(layout.home), not answers.setup.simulated
        system.require_installable(layout, changes)
        if layout.root:
            system.require_own_folder(layout.home)
        self._file.update(answers.settings)
        self._key_file = self._name_new_station() if self._is_new else self._key_file_in_use()
        self._bind_devices()
        self._certificate = self._certificate_to_import()
        self._backups = system.backup_folder(self._file.config)
        self._unit = (
            system.unit_text(system.UNIT, layout, self._key_file or SYSTEM_KEY, self._backups) if layout.root else None
        )

    def run(self, notice: Notice = no_notice) -> Summary:
        layout, changes = self._layout, self._changes
        if self._unit:
            system.install(layout, {system.UNIT: self._unit}, changes)
        summary = self.make_home()
        compile_kernels(layout, {DRIVERS[driver].trait for driver in summary.devices.values()}, changes, notice)
        if layout.root:
            system.start(layout, changes)
        if self._live and not self._file.config.backups.folder:
            changes.left_to_do.append(f"Set `folder` under [backups] in {self._file.path}, and run this again.")
        self._make_secrets(summary)  # last, so that no failure can keep them from being shown
        return summary

    def make_home(self) -> Summary:
        """Without the secrets that a person must be there to see."""
        layout, changes, file = self._layout, self._changes, self._file
        if self._certificate:
            self._certificate.write(changes)
        file.save(changes)
        config, key_file = file.config, self._key_file
        if self._is_new and changes.step(f"make a {'live' if self._live else 'test'} vault and its key"):
            with Home.create(layout.home, config, live=self._live, key_file=key_file).vault as vault:
                key_file = vault.key_file
        first_request = self._answers.setup.request_certificate and not (layout.home / CERTIFICATE).exists()
        if first_request or (layout.home / REQUEST).exists():  # an open one follows a change of name
            request_certificate(file, changes)
        if layout.root:
            system.give_to_service(layout.home, layout, changes)
            if self._backups:
                system.prepare_backup_folder(self._backups, layout, changes)
        changes.remove(layout.home / FIRST_BOOT_NAME)
        drivers = {name: device.driver for name, device in config.devices.items()}
        return Summary(config.name, layout.home, self._live, drivers, key_file)

    def _name_new_station(self) -> Path | None:
        """And say where its key will be."""
        if "name" not in self._file:
            self._file.update({"name": made_up_name()})
        if self._layout.root and "key_file" not in self._file:
            self._file.update({"key_file": self._layout.key_setting(self._layout.outside(SYSTEM_KEY))})
        return key_file_of(self._layout.home, self._file.config)

    def _key_file_in_use(self) -> Path:
        home = self._layout.home
        with Home.open(home, key_file=key_file_of(home, self._file.config)).vault as vault:
            if vault.live and not self._live:
                raise InputError(f"{home} is a live station", "Give a simulated one its own folder with --home.")
            if self._live and not vault.live:
                remedy = "To keep it so, add --simulated. For a live station, move it away or name another --home."
                raise InputError(f"{home} is a test home, which can never become live", remedy)
            if self._layout.root and "key_file" not in self._file:
                self._file.update({"key_file": self._layout.key_setting(vault.key_file)})
            return vault.key_file

    def _bind_devices(self) -> None:
        binder, wanted = Binder(self._file), self._answers.devices
        must_all_bind = wanted is not None and self._watched
        if wanted is None and self._file.devices:
            wanted = {}  # a device that someone has left out stays out
        elif wanted is None:
            wanted = self._recognised(binder) if self._live else simulated_devices(self._changes)
        for name, table in sorted(wanted.items(), key=lambda pair: not ("at" in pair[1] or identity_in(pair[1]))):
            try:
                self._bind(binder, name, table)  # those that are named first: the rest may then be beyond doubt
            except Unbindable as error:
                if must_all_bind:
                    raise
                self._changes.left_to_do.append(str(error))
        if self._live and (simulated := [name for name, table in self._file.devices.items() if "simulator" in table]):
            raise InputError(f"A live station cannot have the simulated device {simulated[0]}", "Add --simulated.")
        if not self._file.devices:
            self._changes.left_to_do.append("No device is bound: plug them in and run `biostation setup` again.")

    def _recognised(self, binder: Binder) -> dict[str, dict[str, Any]]:
        self._changes.left_to_do += binder.survey.notes
        if ports := [found.place for found in binder.survey.found if found.driver is None]:
            bind = "`biostation setup bind NAME --driver DRIVER --to PORT`"
            self._changes.left_to_do.append(f"If a sensor is on {' or '.join(ports)}, bind it: {bind}.")
        return {found.driver: {"driver": found.driver} for found in binder.survey.found if found.driver}

    def _bind(self, binder: Binder, name: str, wanted: Mapping[str, Any]) -> None:
        """A binding that the answers do not contradict stays, and with it the device's calibration."""
        table = dict(wanted)
        at, before = table.pop("at", None), self._file.devices.get(name, {})
        if at and table["driver"] in ADDRESSED_DRIVERS:
            table |= at_address(table["driver"], at).identity
        identity = identity_in(table)
        if before.get("driver") == table["driver"] and identity.items() <= before.items():
            self._file.set_device(name, before | table)
        elif identity or "simulator" in table:
            binder.take(name, table, has_serial_number=bool(table.keys() & {"address", "serial", "simulator"}))
        else:
            binder.bind(name, table, at)

    def _certificate_to_import(self) -> CertificateImport | None:
        """A file of answers that is used again does not undo a renewal."""
        asked = self._answers.setup
        if not asked.certificate_file or (self._file.config.mqtt.host and (self._layout.home / CERTIFICATE).exists()):
            return None
        return CertificateImport(
            self._file, asked.certificate_file, ca=asked.ca_file, key=asked.key_file, broker=asked.broker
        )

    def _make_secrets(self, summary: Summary) -> None:
        changes, name = self._changes, self._answers.setup.operator
        if changes.dry_run and self._is_new:
            changes.steps += [f"add the operator {name or FIRST_OPERATOR}", "make the recovery key"]
            return
        with Home.open(self._layout.home, key_file=summary.key_file).vault as vault, vault.transaction():
            accounts = Accounts(vault)
            known = {account.name for account in accounts.all() if account.kind == "operator"}
            name = name or (None if known else FIRST_OPERATOR)
            if name and name not in known and changes.step(f"add the operator {name}"):
                password = self._answers.password or secrets.token_urlsafe(PASSWORD_BYTES)
                summary.operator = accounts.add_operator(name, FIRST_ROLE, password).name
                summary.password = None if self._answers.password else password
            if not has_recovery_key(vault) and changes.step("make the recovery key"):
                summary.recovery_key = make_recovery_key(vault)


def made_up_name() -> str:
    """Two stations with one name would throw each other off the broker."""
    return f"station-{secrets.token_hex(4)}"
