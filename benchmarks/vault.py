"""The vault's own cost as it fills, with synthetic templates: `python -m benchmarks.vault [--mongo] [CLIENTS ...]`."""

import argparse
import random
import secrets
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from biostation.core.config import Config
from biostation.edge.vault import EnrolMode, StoredTemplate, Vault
from biostation.edge.vault.recovery import make_recovery_key
from biostation.edge.vault.rotation import rotate_key
from biostation.edge.vault.store import in_groups
from biostation.edge.verifier.home import Home
from biostation.workflows.backups.making import make_backup

TEMPLATES = [
    StoredTemplate(trait, "m", "d", {"values": np.ones(3000, np.float32)}) for trait in ("face", "gait", "voice")
]
DECISIONS, ERASURES, ENROLMENTS_PER_WRITE = 200, 10, 200


def decide(vault: Vault, client: str) -> None:
    """All that a worker asks of the vault for one request."""
    digests = [secrets.token_bytes(32) for _ in range(6)]

    def work() -> dict[str, str]:
        vault.snapshot(client)
        vault.seen_before(client, digests)
        vault.record_decision(client, {"outcome": "accept", "traits": "x" * 900}, digests)
        return {"outcome": "accept"}

    vault.once(secrets.token_hex(), work, client)


def timed(jobs: list[Callable[[], object]]) -> str:
    walls, began_cpu_s = [], time.process_time()
    for job in jobs:
        began_s = time.perf_counter()
        job()
        walls.append(time.perf_counter() - began_s)
    cpu_ms = 1000 * (time.process_time() - began_cpu_s) / len(jobs)
    return f"{1000 * statistics.median(walls):.1f} ms ({cpu_ms:.1f} ms of this process's CPU)"


def measure(home: Home, sizes: list[int]) -> None:
    vault, enrolled, chance = home.vault, 0, random.Random(0)
    for size in sorted(sizes):
        for numbers in in_groups(range(enrolled, size), ENROLMENTS_PER_WRITE):
            with vault.transaction():
                for number in numbers:
                    vault.enrol(str(number), TEMPLATES, mode=EnrolMode.NEW, operator="o", digests=[])
        clients = [str(number) for number in chance.choices(range(enrolled, size), k=DECISIONS)]
        print(f"{size} clients")
        print("  decision:", timed([partial(decide, vault, client) for client in clients]))
        print("  erasure: ", timed([partial(vault.erase, client) for client in list(set(clients))[:ERASURES]]))
        enrolled = size
    make_recovery_key(vault)
    print("  rotation:", timed([partial(rotate_key, vault)]))
    print("  backup:  ", timed([partial(make_backup, home, home.folder.with_name("backups"))]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mongo", action="store_true")
    parser.add_argument("clients", type=int, nargs="*", default=[1000, 10_000])
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if arguments.mongo:
            from biostation.central.servers.processes import Mongo
            from biostation.central.servers.programs import programs_prefix
            from biostation.central.servers.site import Plan, Ports, Site

            site = Site.create(scratch / "servers", Plan(ports=Ports.free()))
            stack.enter_context(Mongo(site, programs_prefix()))
            url = site.mongo_uri("admin", "benchmark")
        vault = stack.enter_context(Vault.create(scratch / "home/vault", live=False, key_file=scratch / "key", url=url))
        measure(Home(scratch / "home", Config(), vault), arguments.clients)


if __name__ == "__main__":
    main()
