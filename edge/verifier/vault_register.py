"""The register of a vault that is at hand: a station's own, or the centre's in one of its workers."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from biostation.edge.vault import EnrolMode, UnknownClient
from biostation.edge.verifier.enrolment import Duplicate, DuplicateCheck, Enrolment, EnrolmentOrder, PreparedEnrolment
from biostation.edge.verifier.gallery import Gallery
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.identification import Search
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.register import ClientStatus, Register, Summons
from biostation.edge.verifier.shadow import vouch
from biostation.edge.verifier.trial import VaultTrial, is_locked_out


class VaultRegister:
    remote = False

    def __init__(self, home: Home, models: ModelStore) -> None:
        self._home, self._vault, self._models = home, home.vault, models
        self.search = Search(home, models, Gallery(home.vault, models))

    def transaction(self) -> AbstractContextManager[None]:
        return self._vault.transaction()

    def status(self, client: str) -> ClientStatus | None:
        try:
            found = self._vault.snapshot(client, arrays=False)
        except UnknownClient:
            return None
        traits, locked_out = {each.trait for each in found.templates}, is_locked_out(found.standing, self._home.config)
        return ClientStatus(found.name, tuple(sorted(traits)), frozenset(found.template_ids), locked_out)

    def begin(self, summons: Summons) -> VaultTrial:
        return VaultTrial(self._home, self._models, summons)

    def check_enrolment(self, client: str, mode: EnrolMode) -> None:
        self._vault.check_enrolment(client, mode)

    def prepare(self, order: EnrolmentOrder) -> Callable[[], Enrolment]:
        return partial(PreparedEnrolment(self._models, order).store, self._vault, self._duplicate_check(order))

    def vouch(self, client: str, decided_at: str) -> None:
        vouch(self._vault, client, decided_at)

    def unlock(self, client: str, operator: str) -> None:
        self._vault.unlock(client, operator)

    def erase(self, client: str, operator: str) -> None:
        with self._vault.transaction():
            self._vault.erase(client)
            self._vault.record_event("erasure ordered", details={"operator": operator})

    def note(self, event: str, client: str | None, details: Mapping[str, object]) -> None:
        self._vault.record_event(event, client, details)

    def _duplicate_check(self, order: EnrolmentOrder) -> DuplicateCheck:
        if not (duplicate := self.search.is_duplicate(order.client, order.probes)):
            return "inconclusive" if duplicate is None else "clear"
        if not order.distinct:
            remedy = "`biostation identify` shows as whom. For a twin or a look-alike, enrol again with --distinct."
            raise Duplicate("This person seems to be enrolled already, under another name", remedy)
        return "overruled"


@dataclass(frozen=True)
class Registers:
    """A client in the station's own vault is served from it. Everyone else is the centre's, if there is one."""

    own: VaultRegister
    centre: Register | None = None

    def of(self, client: str | None) -> Register:
        return self.centre if self.centre and client and not self.own.status(client) else self.own
