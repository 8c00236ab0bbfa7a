"""Removes the last traces of deleted rows.

SQLite's secure_delete zeroes a row where it lies, but not the stale copies left behind when pages are rebalanced.
Only rewriting the file removes those. That cannot happen inside a transaction, so the transaction leaves a request,
which outlasts a kill.
"""

from biostation.edge.vault.database import Database


def request_scrub(database: Database) -> None:
    database.run("INSERT INTO scrubs DEFAULT VALUES")


def scrub_if_requested(database: Database) -> None:
    [(latest,)] = database.run("SELECT max(number) FROM scrubs")
    if latest is not None:
        database.run("VACUUM")
        database.run("DELETE FROM scrubs WHERE number <= ?", latest)
