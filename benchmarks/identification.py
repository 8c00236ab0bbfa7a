"""How identification and the duplicate check grow with the clients. All but one have random faces and nothing else."""

import time
from dataclasses import replace
from itertools import pairwise

import numpy as np

import biostation
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import EnrolMode
from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.throwaway import throwaway_home

USED = ("face", "fingerprint", "signature", "gait")
BATCH = 200


def main() -> None:
    person, random = SyntheticPerson(0), np.random.default_rng(0)
    print("| Clients | First search of a process | Later searches (median of 5) | Finding |\n|-|-|-|-|")
    with throwaway_home("format = 1") as home:
        samples = {trait: [person.sample(trait, n) for n in range(TRAITS[trait].enrolment_samples)] for trait in USED}
        with biostation.Station(home.folder, key_file=home.vault.key_file) as station:
            station.enrol("client", samples, id_checked=True, consent=True)
        face = next(each for each in home.vault.templates("client") if each.trait == "face")
        attempt = 0
        for enrolled, clients in pairwise((0, 1_000, 10_000)):
            for start in range(enrolled, clients, BATCH):
                with home.vault.transaction():
                    for number in range(start, start + BATCH):
                        other = replace(face, arrays={"embedding": random.permutation(face.arrays["embedding"])})
                        home.vault.enrol(f"other-{number}", [other], mode=EnrolMode.NEW, operator="bench", digests=())
            seconds = []
            with biostation.Station(home.folder, key_file=home.vault.key_file) as station:
                for _ in range(6):
                    attempt += 1
                    visit = {trait: person.sample(trait, -attempt) for trait in USED}
                    began = time.perf_counter()
                    found = station.identify(visit)
                    seconds.append(time.perf_counter() - began)
            print(f"| {clients:,} | {seconds[0]:.2f} s | {1e3 * np.median(seconds[1:]):.0f} ms | {found.finding} |")


if __name__ == "__main__":
    main()
