import re
import sqlite3
from contextlib import closing

import numpy as np

from biostation.edge.vault import EnrolMode, StoredTemplate


def template(trait="voice", model_id="m1", seed=0, size=64):
    values = np.random.default_rng(seed).random(size, dtype=np.float32)
    return StoredTemplate(trait, model_id, "desk-device", {"values": values})


def enrol(vault, name, *templates, mode=EnrolMode.NEW, digests=(), slots=()):
    vault.enrol(name, templates or [template()], mode=mode, operator="Olga Operator", digests=digests, slots=slots)


def sql(folder, statement, *values):
    """Read or edit the database behind the vault's back."""
    with closing(sqlite3.connect(folder / "vault.db", isolation_level=None)) as connection:
        return connection.execute(statement, values).fetchall()


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def found_in(folder, needles):
    everything = re.sub(rb"\0{32,}", bytes(32), b"".join(files(folder).values()))  # padding only slows the search
    return [needle for needle in needles if needle in everything]
