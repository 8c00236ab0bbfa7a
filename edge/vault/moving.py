"""Copies the clients of one vault into another, as when a branch joins the centre."""

from dataclasses import dataclass, field

from biostation.core.errors import InputError
from biostation.core.progress import Progress, no_progress, reported
from biostation.edge.vault.dossier import Dossier
from biostation.edge.vault.records import Purpose
from biostation.edge.vault.vault import Vault


@dataclass(frozen=True)
class Moved:
    moved: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    erased_there: list[str] = field(default_factory=list)  # moved before, and erased since
    name_taken: list[str] = field(default_factory=list)  # by someone who was enrolled there, and is left alone


def move_clients(source: Vault, target: Vault, progress: Progress = no_progress) -> Moved:
    """Each client goes whole or not at all, so it is safe to run again. The source keeps them, and its vein slots."""
    if source.live != target.live:
        raise InputError("One vault is live and the other is for tests", "Move clients between two of one kind.")
    source.verify_audit()
    report, names = Moved(), [client.name for client in source.clients()]
    for name in reported(names, len(names), "moving", progress):
        with source.store.transaction(write=False):
            if dossier := source.dossiers.find(name):
                _move(source, target, dossier, report).append(name)
    return report


def _move(source: Vault, target: Vault, dossier: Dossier, report: Moved) -> list[str]:
    """Returns the list of the report in which the client belongs."""

    def move() -> list[str]:
        if namesake := target.dossiers.find(dossier.name):
            return report.already_there if namesake.key == dossier.key else report.name_taken
        if target.trail.last_sequence(target.dossiers.subject(dossier)):
            return report.erased_there
        _copy(source, target, dossier)
        return report.moved

    return target.atomically(move)


def _copy(source: Vault, target: Vault, dossier: Dossier) -> None:
    source.dossiers.templates(dossier)  # refuses damaged ones
    target.keyring.refresh()
    copy = dossier.model_copy(deep=True, update={"sequence": 0, "periods": [], "slots": []})
    source.dossiers.copy_rows(dossier, target.dossiers)
    for entry in source.dossiers.history(dossier):
        target.dossiers.log(copy, entry.event, entry.details, at=entry.at)
    target.dossiers.log(copy, "moved in", {}, changes=True)
    for purpose in Purpose:
        for document in source.records_of(dossier.name, purpose):
            target.add_record(dossier.name, purpose, document)
