"""A home's background models and calibrations. None is ever removed, so no template is stranded."""

import json
import os
from fnmatch import fnmatch
from functools import lru_cache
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
        self._shipped: dict[type, Matcher[Any]] = {}

    def current(self, kind: type[Matcher[Any]]) -> Matcher[Any] | None:
        """The model for new templates, or None if it has yet to be fetched or trained."""
        choice = self._folder / f"{kind.name}.json"
        if choice.exists():
            return self.load(_read(Choice, choice).model_id)
        return self._shipped_model(kind)

    def is_current(self, matcher: Matcher[Any]) -> bool:
        current = self.current(matcher_kind(matcher.name))
        return current is not None and current.model_id == matcher.model_id

    def find(self, model_id: str) -> Matcher[Any] | None:
        """The model that another computer names, if this home or this release has it."""
        if model_id in self._loaded:
            return self._loaded[model_id]
        try:
            kind = kind_of(model_id)
        except (InputError, VaultError):
            return None
        if any(path.parent.name == model_id for path in self._folder.glob(f"{kind.name}.*/background.npz")):
            return self.load(model_id)
        shipped = self._shipped_model(kind)
        return shipped if shipped and shipped.model_id == model_id else None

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
            self.calibrate(calibration)
        _write(self._folder / f"{matcher.name}.json", Choice(model_id=matcher.model_id))

    def calibrate(self, calibration: Calibration) -> None:
        self.keep(self.find(calibration.model_id) or self.load(calibration.model_id))
        _write(self._calibration_file(calibration.model_id, calibration.device_model), calibration)

    def starter(self, matcher: Matcher[Any]) -> Calibration:
        if not (path := STARTER_CALIBRATIONS / f"{matcher.name}.json").exists():
            raise InputError(f"{matcher.name} has no shipped calibration", "Calibrate it with `biostation train`.")
        return _read(Calibration, path)

    def calibrations(self, model_id: str, device_model: str, *, live: bool) -> list[Calibration]:
        """Those that may be used, most fitting first. A live home takes only one made for this device model."""
        own = self._calibration_file(model_id, device_model)
        try:
            files = {entry.name: entry for entry in os.scandir(own.parent)}
        except FileNotFoundError:
            return []
        others = (
            [] if live else [*sorted(name for name in files if fnmatch(name, "calibration-*.json")), "starter.json"]
        )
        found = [files[name] for name in dict.fromkeys([own.name, *others]) if name in files]
        return [_calibration(each.path, each.inode(), each.stat().st_mtime_ns) for each in found]

    def _shipped_model(self, kind: type[Matcher[Any]]) -> Matcher[Any] | None:
        if kind not in self._shipped and not (kind.fetched or kind.starts_untrained):
            self._shipped[kind] = kind.shipped()
        return self._shipped.get(kind)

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


@lru_cache(maxsize=256)
def _calibration(path: str, *_version: int) -> Calibration:
    """Parsed again only when the file has been replaced or changed."""
    return _read(Calibration, Path(path))


def _read(kind: type[Document], path: Path) -> Document:
    try:
        return validated(kind, json.loads(read_text(path, most_megabytes=1)), str(path))
    except (InputError, json.JSONDecodeError, RecursionError):
        raise VaultError(f"{path} is unreadable, damaged or of a newer release", "Restore it from a backup.") from None


def _write(path: Path, document: Strict) -> None:
    write_atomically(path, document.model_dump_json().encode() + b"\n")
