"""`calibrate thresholds`: what shadow mode has gathered, pooling with other branches, and going live on it."""

import getpass
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from biostation.calibration.site.cohorts import Cohort, calibration_of, cohorts_of
from biostation.calibration.site.pool import Contribution, Pool, read_pool, write_pool
from biostation.calibration.site.readiness import Readiness, readiness
from biostation.core.clock import wall_time
from biostation.core.errors import InputError
from biostation.drivers import DRIVERS
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.sessions.signing import Signer
from biostation.edge.verifier.home import MODELS_NAME, Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.shadow import vouched_visits

POOL_NAME = "pool.json"


@dataclass(frozen=True)
class Gathered:
    model_id: str
    device_model: str
    sites: int
    people: int
    equal_error_rate: float | None = None
    lowest_fmr: float | None = None
    note: str | None = None  # why it serves no activity yet


@dataclass(frozen=True)
class Standings:
    key_id: str  # by which other branches trust this one's exports
    gathered: list[Gathered]
    activities: list[Readiness]


class SiteThresholds:
    def __init__(self, home: Home) -> None:
        self._home, self._models, self._signer = home, ModelStore(home.folder), Signer(home.vault)
        self._pool_file = home.folder / MODELS_NAME / POOL_NAME

    def standings(self) -> Standings:
        return self._fit()[0]

    def apply(self) -> Standings:
        """Install every calibration that the scores give. The activities that they serve leave shadow mode."""
        standings, calibrations = self._fit()
        if not any(each.ready for each in standings.activities):
            nearest = min(standings.activities, key=lambda each: each.more_people)
            cause = f"No activity is ready: {nearest.activity!r} needs at least {nearest.more_people} more people"
            raise InputError(cause, "Stay in shadow mode, or import other branches' scores.")
        with self._home.vault.transaction():
            for each in calibrations:
                details = {"model_id": each.model_id, "device_model": each.device_model, "data": each.data}
                self._home.vault.record_event("thresholds applied", details=details | {"by": getpass.getuser()})
                self._models.calibrate(each)
        return self.standings()

    def export(self, path: Path) -> None:
        """This site's scores and all that it has imported."""
        write_pool(path, self._everything(), self._signer)

    def take_in(self, path: Path, trusted: list[str]) -> None:
        pool, key_id = read_pool(path)
        if key_id not in [each.strip().lower() for each in trusted]:
            cause = f"{path} is signed by a key that you have not named"
            raise InputError(
                cause, "Ask its branch for the key that `calibrate thresholds` shows, and give --trust KEY."
            )
        if pool.test and self._home.vault.live:
            raise InputError(f"{path} comes from a test home", "A live home takes only live homes' scores.")
        others = [each for each in pool.contributions if each.key_id != self._signer.key_id]
        write_pool(self._pool_file, self._imported().joined(*others), self._signer)
        self._home.vault.record_event("thresholds imported", details={"key_id": key_id, "by": getpass.getuser()})

    def _imported(self) -> Pool:
        if not self._pool_file.exists():
            return Pool(test=not self._home.vault.live)
        pool, key_id = read_pool(self._pool_file)
        if key_id != self._signer.key_id:
            raise InputError(f"{self._pool_file} was not written by this station", "Delete it, and import again.")
        return pool

    def _everything(self) -> Pool:
        cohorts = tuple(cohorts_of(vouched_visits(self._home.vault)))
        own = Contribution(
            station=self._home.config.name, key_id=self._signer.key_id, made_at=wall_time(), cohorts=cohorts
        )
        return self._imported().joined(own)

    def _fit(self) -> tuple[Standings, list[Calibration]]:
        alike, own = defaultdict[tuple[str, str], list[Cohort]](list), list[Cohort]()
        for contribution in self._everything().contributions:
            if contribution.key_id == self._signer.key_id:
                own += contribution.cohorts
            for cohort in contribution.cohorts:
                alike[cohort.model_id, cohort.device_model].append(cohort)
        here = [names for names in alike if self._may_be_here(*names, own)]
        gathered, calibrations, people = [], [], dict[str, int]()
        for (model_id, device_model), cohorts in sorted(alike.items()):
            counts = model_id, device_model, len(cohorts), sum(cohort.people for cohort in cohorts)
            if (matcher := self._models.find(model_id)) is None:
                gathered.append(Gathered(*counts, note="This station lacks the model"))
                continue
            if is_here := (model_id, device_model) in here:
                people[model_id] = max(counts[3], people.get(model_id, 0))
            try:
                forged = self._models.starter(matcher) if model_id.startswith("signature-") else None
                calibrations.append(fitted := calibration_of(cohorts, forged))
            except InputError as error:
                gathered.append(Gathered(*counts, note=error.cause))
            else:
                note = None if is_here else "This desk has no such device"
                gathered.append(Gathered(*counts, fitted.equal_error_rate, fitted.lowest_fmr, note))
        installed = [each for names in here for each in self._models.calibrations(*names, live=True)]
        usable = [each for each in calibrations if (each.model_id, each.device_model) in here]
        activities = readiness(self._home.config, usable, installed, people)
        return Standings(self._signer.key_id, gathered, activities), calibrations

    def _may_be_here(self, model_id: str, device_model: str, own: list[Cohort]) -> bool:
        """A device tells its model only when it is open, so the site's own scores speak for it where there are any."""
        trait = model_id.partition("-")[0]
        if met := {each.device_model for each in own if each.model_id.startswith(f"{trait}-")}:
            return device_model in met
        devices = self._home.config.devices.values()
        return not devices or any(DRIVERS[device.driver].trait == trait for device in devices)
