"""Finds the few clients who are worth a full comparison with an unknown person."""

import heapq
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from biostation.core.samples import Floats
from biostation.edge.kernels.search import VectorIndex
from biostation.edge.vault import Vault
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.probe import Probe

MOST_SCANNED = 2000  # clients who are compared one by one, for want of a face to search by
SEARCHED_TRAITS = ("face",)
SEARCHED_BY = "embedding"  # a template that is this one array is scored by its inner product


class Shortlist(list[str]):
    complete = True  # false if too many clients had no trait to search by


class Gallery:
    """Of each client it keeps only the name, the models and the embedding. It follows the vault by itself."""

    def __init__(self, vault: Vault, models: ModelStore, most_scanned: int | None = None) -> None:
        self._vault, self._models, self._most_scanned = vault, models, most_scanned
        self._lock = threading.Lock()
        self._version: int | None = None
        self._names: dict[str, str] = {}
        self._holders: defaultdict[str, dict[str, Floats | None]] = defaultdict(dict)
        self._indexes: dict[str, tuple[list[str], VectorIndex]] = {}

    def __len__(self) -> int:
        with self._lock:
            self._catch_up()
            return len(self._names)

    def model_ids(self) -> list[str]:
        with self._lock:
            self._catch_up()
            return [model_id for model_id, holders in self._holders.items() if holders]

    def shortlist(self, probes: Sequence[Probe], count: int) -> Shortlist:
        """The `count` best by each probe, of the clients whom no earlier probe could judge. Embeddings go first."""
        with self._lock:
            self._catch_up()
            found, judged, scanned = Shortlist(), set[str](), 0
            for probe in sorted(probes, key=lambda probe: probe.trait not in SEARCHED_TRAITS):
                holders = self._holders[probe.model_id]
                waiting = [handle for handle in holders if handle not in judged] if judged else holders
                if len(waiting) <= count:
                    best = list(waiting)
                elif probe.trait in SEARCHED_TRAITS and SEARCHED_BY in probe.features.arrays:
                    best = self._search(probe, count)
                elif (scanned := scanned + len(waiting)) <= (self._most_scanned or MOST_SCANNED):
                    best = heapq.nlargest(count, waiting, key=partial(self._score, probe))
                else:
                    found.complete = False
                    break
                found += [name for handle in best if (name := self._names[handle]) not in found]
                if len(holders) == len(self._names):
                    break
                judged.update(holders)
            return found

    def _search(self, probe: Probe, count: int) -> list[str]:
        if probe.model_id not in self._indexes:
            holders = self._holders[probe.model_id]
            self._indexes[probe.model_id] = list(holders), VectorIndex(list(holders.values()))  # type: ignore[arg-type]
        handles, index = self._indexes[probe.model_id]
        return [handles[row] for row in index.nearest(probe.features.arrays[SEARCHED_BY], count)[0]]

    def _score(self, probe: Probe, handle: str) -> float:
        held = [each.arrays for each in self._vault.templates(self._names[handle]) if each.model_id == probe.model_id]
        return float(self._models.load(probe.model_id).compare(held, probe.features).max())

    def _catch_up(self) -> None:
        if (version := self._vault.gallery_version()) == self._version:
            return
        for entry in self._vault.gallery(self._version, arrays_of=SEARCHED_TRAITS):
            self._names.pop(entry.handle, None)
            for model_id, holders in self._holders.items():
                if holders.pop(entry.handle, None) is not None:
                    self._indexes.pop(model_id, None)
            if entry.name is not None:
                self._names[entry.handle] = entry.name
                for template in entry.templates:
                    self._holders[template.model_id][entry.handle] = template.arrays.get(SEARCHED_BY)
                    self._indexes.pop(template.model_id, None)
        self._version = version
