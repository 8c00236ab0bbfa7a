"""The people of the demo: synthetic, or chimeras of real recordings."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

from biostation.calibration.cohort import PersonFiles, list_cohort
from biostation.core.errors import InputError
from biostation.core.samples import Sample
from biostation.edge.modalities import TRAITS
from biostation.edge.modalities.trait import Challenge

MOST_CHIMERAS = 10
# A trait's recordings are in a folder of its own name, or in one of these public sets.
PUBLIC_SETS = {
    "signature": "signature-svc2004",
    "voice": "voice-digits",
    "gait": "gait-hapt",
    "face": "face-orl",
    "face3d": "face-depth",
    "gaze": "gaze-identity",
    "vein": "vein",
    "fingerprint": "finger-fvc2002-db1",
}


class Person(Protocol):
    @property
    def seed(self) -> int:
        """Tells one person from another."""

    def sample(self, trait: str, number: int, challenge: Challenge | None = None) -> Sample:
        """Enrolment counts from 0 upward, and verification from -1 downward, so the two never share a sample."""

    def forgery(self) -> Sample | None:
        """A skilled imitation of this person's signature."""


@dataclass(frozen=True)
class SyntheticPerson:
    seed: int

    def sample(self, trait: str, number: int, challenge: Challenge | None = None) -> Sample:
        return self._made(trait, trait, number % 2**31, *([challenge.position_at] if challenge else []))

    def forgery(self) -> Sample:
        return self._made("signature", "forgery", 0)

    def _made(self, module: str, maker: str, *arguments: object) -> Sample:
        return cast(
            Sample, pkgutil.resolve_name(f"biostation.simulators.people.{module}:{maker}")(self.seed, *arguments)
        )


@dataclass(frozen=True)
class Chimera:
    """Each trait is a different real person's."""

    seed: int
    files: Mapping[str, PersonFiles]

    def sample(self, trait: str, number: int, challenge: Challenge | None = None) -> Sample:
        genuine = self.files[trait].genuine
        return TRAITS[trait].read_file(genuine[number % len(genuine)])

    def forgery(self) -> Sample | None:
        forged = self.files["signature"].forged if "signature" in self.files else []
        return TRAITS["signature"].read_file(forged[0]) if forged else None


def cohorts_in(data: Path) -> dict[str, list[PersonFiles]]:
    """The people of each trait that has a folder in `data`."""
    cohorts = {}
    for trait, public_set in PUBLIC_SETS.items():
        if folder := next((data / name for name in (trait, public_set) if (data / name).is_dir()), None):
            people = list_cohort(folder, TRAITS[trait])
            numbered = [person for person in people if any(map(str.isdigit, person.name))]
            cohorts[trait] = numbered or people
    return cohorts


def chimeras(data: Path, probes: int) -> list[Chimera]:
    """People with enough recordings to enrol and then give this many new samples, for each trait found in `data`."""
    cohorts = {
        trait: [person for person in people if len(person.genuine) >= TRAITS[trait].enrolment_samples + probes]
        for trait, people in cohorts_in(data).items()
    }
    count = min(MOST_CHIMERAS, *map(len, cohorts.values())) if cohorts else 0
    if len(cohorts) < 2 or count < 2:
        raise InputError(
            f"{data} does not hold two traits, each with two people who have enough recordings",
            f"Lay it out as TRAIT/PERSON/FILE, with {probes} files more than an enrolment takes.",
        )
    return [Chimera(index, {trait: people[index] for trait, people in cohorts.items()}) for index in range(count)]
