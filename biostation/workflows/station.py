"""A station as programs and the command line use it."""

import getpass
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from biostation.core.errors import DeviceError, InputError
from biostation.core.progress import Notice, no_notice
from biostation.core.samples import Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.station.attendant import Attendant
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.vault import ClientRecord, ClientSummary, EnrolMode, Purpose, Vault
from biostation.edge.verifier.decision import FILE_DEVICE, Decision, Origin, Presentation
from biostation.edge.verifier.enrolment import Enrolment, EnrolmentOrder, enrolment_probes
from biostation.edge.verifier.home import Home, home_folder
from biostation.edge.verifier.identification import Identification
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import Summons
from biostation.edge.verifier.vault_register import Registers, VaultRegister
from biostation.edge.verifier.verification import Verification, verify
from biostation.workflows.export import ClientExport, export_client

if TYPE_CHECKING:
    from biostation.central.link.register import CentreRegister
    from biostation.edge.station.desk import Desk
    from biostation.edge.station.dialogue import Dialogue

Given: TypeAlias = str | os.PathLike[str] | Sample
Samples: TypeAlias = Mapping[str, Given | Iterable[Given]]
"""Files or samples by trait. Under the name of a device in station.toml, the files are that device's logs."""


class Station:
    """Opens a home, or makes a test home where there is none. Close it, or use it in a `with` block."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        key_file: str | os.PathLike[str] | None = None,
        notice: Notice = no_notice,
    ) -> None:
        self.home = Home.open(home_folder(home), key_file=Path(key_file) if key_file else None, notice=notice)
        self._notice = notice
        self._vault = self.home.vault
        self._models = ModelStore(self.home.folder)
        self._centre = _centre_of(self.home)
        self._registers = Registers(VaultRegister(self.home, self._models), self._centre)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if "desk" in vars(self):
            self.desk.close()
        if self._centre:
            self._centre.close()
        self._vault.close()

    @cached_property
    def desk(self) -> "Desk":
        """The devices of station.toml. A rig may assign another desk."""
        from biostation.workflows.home_desk import HomeDesk

        return HomeDesk(self.home.folder)

    def enrol(
        self,
        client: str,
        samples: Samples | None = None,
        *,
        id_checked: bool,
        consent: bool,
        mode: EnrolMode | str = EnrolMode.NEW,
        operator: str | None = None,
        calibration_consent: bool = False,
        distinct: bool = False,
        traits: Sequence[str] = (),
        attendant: Attendant | None = None,
    ) -> Enrolment:
        """Enrol from `samples` or, without them, from the devices: those of `traits`, or all."""
        if id_checked is not True or consent is not True:  # "no" is true to Python
            cause = "Enrolment needs a check of the client's ID and the client's consent"
            raise InputError(cause, "Once you have both, give --id-checked and --consent.")
        if mode not in list(EnrolMode):
            raise InputError(f"There is no mode called {mode!r}", f"Use one of: {', '.join(EnrolMode)}.")
        mode = EnrolMode(mode)
        register = self._registers.of(client)
        register.check_enrolment(client, mode)
        purposes = (Purpose.CALIBRATION,) if calibration_consent is True else ()
        order = partial(
            EnrolmentOrder, client, mode, operator or getpass.getuser(), distinct=distinct is True, purposes=purposes
        )
        try:
            if samples is not None:
                return register.prepare(order(enrolment_probes(self._models, self._read(samples))))()
            dialogue = self.dialogue(attendant)
            with (
                desk_held(self.home.folder, f"an enrolment by {getpass.getuser()}"),
                dialogue.enrolling(dialogue.devices_to_enrol(register, traits, among=self.desk.drivers)) as probes,
            ):
                return register.prepare(order(probes))()
        finally:
            self._delete_retired_slots()  # of the templates that were replaced, or of an enrolment that failed

    def verify(
        self,
        client: str,
        samples: Samples | None = None,
        *,
        activity: str | None = None,
        traits: Sequence[str] = (),
        attendant: Attendant | None = None,
    ) -> Decision:
        """Verify from `samples` or, without them, from the devices: those of `traits`, or all that are enrolled."""
        register = self._registers.of(client)
        if samples is not None:
            summons = Summons(client, activity, frozenset(map(self._sensor, samples)), at_desk=False)
            return verify(Verification(register, self._models, summons), self._read(samples))
        dialogue = self.dialogue(attendant)
        with desk_held(self.home.folder, f"a verification by {getpass.getuser()}"):
            self.desk.learn_models(traits)
            verification = Verification(register, self._models, dialogue.summons(client, activity))
            brief = verification.brief
            enrolled = set() if brief.claim.locked_out else {held.trait for held in brief.held}
            devices = [device for device in self.desk.choose(traits) if self.desk.drivers[device].trait in enrolled]
            return verify(verification, [dialogue.sample_to_verify(device, brief.slots) for device in devices])

    def identify(
        self,
        samples: Samples | None = None,
        *,
        activity: str | None = None,
        traits: Sequence[str] = (),
        attendant: Attendant | None = None,
    ) -> Identification:
        """Search this home's own clients, from `samples` or from the devices. It is true only if one is identified."""
        search = self._registers.own.search
        if samples is not None:
            summons = Summons("", activity, frozenset(map(self._sensor, samples)), at_desk=False)
            return search.identify(summons, self._read(samples))
        dialogue = self.dialogue(attendant)
        with desk_held(self.home.folder, f"an identification by {getpass.getuser()}"):
            self.desk.learn_models(traits)
            devices = [each for each in self.desk.choose(traits) if self.desk.drivers[each].trait in search.traits()]
            return search.identify(dialogue.summons("", activity), [dialogue.sample_to_verify(d, {}) for d in devices])

    def vouch(self, decision: Decision) -> None:
        """In shadow mode: staff have checked that this visitor was the client, so their scores may be used."""
        self._registers.of(decision.client).vouch(decision.client, decision.time)

    def unlock(self, name: str) -> None:
        """Lift a lock-out, once the client's identity has been checked another way."""
        self.keeper(name).unlock(name, getpass.getuser())

    def keeper(self, name: str) -> "Vault | CentreRegister":
        """Where this client's data is."""
        return self._centre if self._centre and self._registers.of(name).remote else self._vault

    def clients(self) -> list[ClientSummary]:
        return self._vault.clients()

    def client(self, name: str) -> ClientRecord:
        return self.keeper(name).client(name)

    def export(self, name: str, folder: str | os.PathLike[str] | None = None) -> ClientExport:
        """All that is held about a client. With `folder`, it is written there, templates included and unencrypted."""
        if isinstance(keeper := self.keeper(name), Vault):
            return export_client(keeper, name, Path(folder) if folder else None)
        if folder:
            raise InputError(
                "The templates of the centre's clients never leave it", "Export to a folder at the centre."
            )
        record, records = keeper.export(name)
        return ClientExport(record, self._vault.shelf("sessions").about(name), records)

    def erase(self, name: str) -> None:
        """Destroy the client's key, templates and history, and their slot in a vein unit."""
        self._registers.of(name).erase(name, getpass.getuser())
        self._delete_retired_slots()

    def withdraw(self, name: str, *, traits: Sequence[str] = (), purposes: Sequence[str] = ()) -> None:
        """End the client's consent to these, and destroy what rests on it."""
        self.keeper(name).withdraw(name, getpass.getuser(), traits, purposes)
        self._delete_retired_slots()

    def verify_audit(self) -> int:
        """Check the whole audit trail and return the number of its entries. Raises VaultError if it was altered."""
        return self._vault.verify_audit()

    def dialogue(self, attendant: Attendant | None) -> "Dialogue":
        from biostation.edge.station.dialogue import Dialogue

        return Dialogue(self.desk, self._vault, self._models, self.desk.attended_by(attendant or Attendant()))

    def _delete_retired_slots(self) -> None:
        if not self._vault.slots_to_delete():
            return
        from biostation.edge.station.slots import delete_retired_slots

        with suppress(DeviceError), desk_held(self.home.folder, "an erasure"):  # a running service sees to it itself
            delete_retired_slots(self.desk, self._vault, self.desk.drivers)
        for unit, slot in self._vault.slots_to_delete():
            self._notice(f"The vein unit {unit!r} is out of reach. Its slot {slot} is deleted when it is next used.")

    def _read(self, samples: Samples) -> list[Presentation]:
        presentations = []
        for name, given in samples.items():
            many = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            presentations += [self._presentation(name, each, number) for number, each in enumerate(many, 1)]
        return presentations

    def _sensor(self, name: str) -> tuple[str, str]:
        """The trait and device model of what is given under this name."""
        if name in self.home.config.devices and name not in TRAITS.names():
            return self.desk.drivers[name].trait, self.desk.drivers[name].device_model
        return name, FILE_DEVICE

    def _presentation(self, name: str, given: Given, number: int) -> Presentation:
        if isinstance(given, Sample):
            return Presentation(TRAITS[name].name, given, f"{name} sample {number}")
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"{name} sample {number} is no file or sample", "See biostation.core.samples.")
        if self._sensor(name) != (name, FILE_DEVICE):
            driver = self.desk.drivers[name]
            return Presentation(
                driver.trait, driver.read_log(Path(given)), str(given), Origin.FILE, driver.device_model
            )
        return Presentation(name, TRAITS[name].read_file(Path(given).expanduser()), str(given))


def _centre_of(home: Home) -> "CentreRegister | None":
    if home.config.central is None:
        return None
    from biostation.central.link.register import CentreRegister

    return CentreRegister(home, home.config.central)
