"""A home's background models and calibrations. None is ever removed, so no template is stranded."""

import json
from pathlib import Path
from typing import Any, Literal, TypeVar
from urllib.parse import quote
from zipfile import BadZipFile

from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import InputError, VaultError
from biostation.core.files.content import read_text
from biostation.core.samples import Sample
from biostation.core.storage import write_atomically
from biostation.core.validation import Strict, validated
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.matcher import Matcher
from biostation.edge.modalities.trait import Trait
from biostation.edge.verifier.home import MODELS_NAME

STARTER_CALIBRATIONS = Path(__file__).parent / "starter"

Document = TypeVar("Document", bound=Strict)


class Choice(Strict):
    """Which model a matcher uses for new templates, in place of the shipped one."""

    format: Literal[1] = 1
    model_id: str


class ModelStore:
    """Reads from a folder that need not exist: without it there are only the shipped models."""

    def __init__(self, home: Path) -> None:
        self._folder = home / MODELS_NAME
        self._loaded: dict[str, Matcher[Any]] = {}
        self._shipped: dict[str, Matcher[Any]] = {}

    def current(self, kind: type[Matcher[Any]]) -> Matcher[Any] | None:
        """The model for new templates, or None if it has yet to be fetched."""
        choice = self._folder / f"{kind.name}.json"
        if choice.exists():
            return self.load(_read(Choice, choice).model_id)
        if kind.fetched:
            return None
        if kind.name not in self._shipped:
            self._shipped[kind.name] = kind.shipped()
        return self._shipped[kind.name]

    def default(self, trait: Trait, sample: Sample, matcher_name: str | None = None) -> Matcher[Any]:
        """The best installed matcher that takes this kind of sample, or the one that is named."""
        for kind in [matcher_kind(matcher_name, trait)] if matcher_name else trait.matchers:
            if isinstance(sample, kind.sample_types) and (matcher := self.current(kind)):
                return matcher
        raise InputError(
            f"No installed matcher of {matcher_name or trait.name} takes a {type(sample).__name__}",
            "See `biostation models list`.",
        )

    def load(self, model_id: str) -> Matcher[Any]:
        if model_id not in self._loaded:
            path = self._folder / model_id / "background.npz"
            damaged = VaultError(f"{path} is missing or damaged", "Restore it from a backup.")
            try:
                matcher = kind_of(model_id)(unpack_arrays(path.read_bytes()))
            except (OSError, ValueError, KeyError, EOFError, BadZipFile):
                raise damaged from None
            if matcher.model_id != model_id:
                raise damaged
            self._loaded[model_id] = matcher
        return self._loaded[model_id]

    def keep(self, matcher: Matcher[Any]) -> None:
        """Copy a model and its starter calibration into the home, where a new release cannot replace them."""
        folder = self._folder / matcher.model_id
        starter = STARTER_CALIBRATIONS / f"{matcher.name}.json"
        if not (folder / "starter.json").exists() and starter.exists():
            calibration = _read(Calibration, starter)
            # The published files of a fetched network differ only in precision, and share a starter.
            if matcher.fetched or calibration.model_id == matcher.model_id:
                _write(folder / "starter.json", calibration)
        if not (folder / "background.npz").exists():
            write_atomically(folder / "background.npz", pack_arrays(matcher.background))
        self._loaded[matcher.model_id] = matcher

    def adopt(self, matcher: Matcher[Any], calibration: Calibration | None = None) -> None:
        """Use this model for new templates from now on."""
        self.keep(matcher)
        if calibration:
            _write(self._calibration_file(matcher.model_id, calibration.device_model), calibration)
        _write(self._folder / f"{matcher.name}.json", Choice(model_id=matcher.model_id))

    def calibrations(self, model_id: str, device_model: str, *, live: bool) -> list[Calibration]:
        """Those that may be used, most fitting first. A live home takes only one made for this device model."""
        own = self._calibration_file(model_id, device_model)
        others = [*sorted(own.parent.glob("calibration-*.json")), own.parent / "starter.json"]
        paths = [own] if live else dict.fromkeys([own, *others])
        return [_read(Calibration, path) for path in paths if path.exists()]

    def _calibration_file(self, model_id: str, device_model: str) -> Path:
        return self._folder / model_id / f"calibration-{quote(device_model, safe='')}.json"


def matcher_kind(name: str, trait: Trait | None = None) -> type[Matcher[Any]]:
    listed = (trait or TRAITS[name.partition("-")[0]]).matchers
    kinds: dict[str, type[Matcher[Any]]] = {kind.name: kind for kind in listed[::-1]}  # the newest version wins
    if name not in kinds:
        raise InputError(f"There is no matcher called {name!r} for this trait", f"Use one of: {', '.join(kinds)}.")
    return kinds[name]


def kind_of(model_id: str) -> type[Matcher[Any]]:
    """The very version that made this model. A trait lists its earlier ones for as long as templates may need them."""
    for kind in TRAITS[model_id.partition("-")[0]].matchers:
        if model_id.startswith(f"{kind.name}.{kind.version}."):
            return kind
    raise VaultError(f"The model {model_id} is of another release", "Install that release or a newer one.")


def _read(kind: type[Document], path: Path) -> Document:
    try:
        return validated(kind, json.loads(read_text(path, most_megabytes=1)), str(path))
    except (InputError, json.JSONDecodeError, RecursionError):
        raise VaultError(f"{path} is unreadable, damaged or of a newer release", "Restore it from a backup.") from None


def _write(path: Path, document: Strict) -> None:
    write_atomically(path, document.model_dump_json().encode() + b"\n")
