"""Kills and races, with real processes."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import time

import numpy as np

from biostation.core.errors import InputError
from biostation.edge.vault import EnrolMode, Vault
from biostation.edge.vault.rotation import key_status, rotate_key
from tests.edge.vault.vault_helpers import enrol, sql, template

FORK = multiprocessing.get_context("fork")
TRAITS = ["face", "gait", "voice"]
PATIENCE_S = 60


def started(target, *arguments):
    process = FORK.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def exit_code(process):
    process.join(PATIENCE_S)
    return process.exitcode


def enrol_step(vault, step):
    """Even steps enrol a client, and odd steps replace that client."""
    mode = EnrolMode.REPLACE if step % 2 else EnrolMode.NEW
    templates = [template(trait, f"step {step}", step, size=2000) for trait in TRAITS]
    enrol(vault, f"client {step // 2}", *templates, mode=mode, digests=[b"%d" % step])


def whole_steps(folder):
    """How many steps are stored. Fails if the last is not whole, or a part of the next is there."""
    with Vault.open(folder) as vault:
        steps = vault.verify_audit()
        last, name = steps - 1, f"client {(steps - 1) // 2}"
        assert len(vault.clients()) == (steps + 1) // 2
        assert sql(folder, "SELECT count(*) FROM templates") == [(len(TRAITS) * ((steps + 1) // 2),)]
        assert vault.seen_before(name, [b"%d" % last, b"%d" % steps]) == {b"%d" % last}
        assert len(vault.client(name).consents) == 1 + last % 2
        for trait, stored in zip(TRAITS, vault.templates(name), strict=True):
            assert (stored.trait, stored.model_id) == (trait, f"step {last}")
            np.testing.assert_array_equal(stored.arrays["values"], template(seed=last, size=2000).arrays["values"])
    return steps


def die_at_line(count, work, *arguments):
    """SIGKILL this process when `work` has run so many lines of the product."""
    lines = itertools.count()

    def trace(frame, event, _):
        if not frame.f_globals.get("__name__", "").startswith("biostation"):
            return None
        if event == "line" and next(lines) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

    sys.settrace(trace)
    work(*arguments)


def test_sigkill_at_50_random_moments_leaves_each_client_whole_or_absent(folder):
    def enrol_without_pause(first, begun, finished, running):
        with Vault.open(folder) as vault:
            for step in itertools.count(first):
                begun.value = step + 1
                enrol_step(vault, step)
                finished.value = step + 1
                if step == first:
                    running.release()

    with Vault.create(folder, live=False):
        pass
    moments, steps, inside = random.Random(0), 0, 0
    for _ in range(50):
        begun, finished, running = FORK.RawValue("i"), FORK.RawValue("i"), FORK.Semaphore(0)
        child = started(enrol_without_pause, steps, begun, finished, running)
        assert running.acquire(timeout=PATIENCE_S)
        time.sleep(moments.uniform(0.002, 0.04))
        child.kill()
        assert exit_code(child) == -signal.SIGKILL
        steps = whole_steps(folder)
        assert finished.value <= steps <= begun.value
        inside += begun.value > finished.value
    assert inside >= 40
    assert sql(folder, "PRAGMA integrity_check") == [("ok",)]


def test_a_kill_anywhere_in_a_replacement_leaves_the_old_or_the_new(tmp_path):
    outcomes = set()
    for line in itertools.count(0, 131):
        folder = tmp_path / str(line)
        with Vault.create(folder, live=False) as vault:
            enrol_step(vault, 0)
        code = exit_code(started(die_at_line, line, lambda folder: enrol_step(Vault.open(folder), 1), folder))
        if code != -signal.SIGKILL:
            break
        outcomes.add(whole_steps(folder))
        with Vault.open(folder) as vault:
            vault.record_event("restarted")
    assert (code, outcomes) == (0, {1, 2})


def test_a_kill_anywhere_in_creation_can_be_followed_by_another(tmp_path):
    existed = set()
    for line in itertools.count(0, 41):
        folder = tmp_path / str(line)
        code = exit_code(started(die_at_line, line, lambda folder: Vault.create(folder, live=True), folder))
        if code != -signal.SIGKILL:
            break
        existed.add(was_there := Vault.exists(folder))
        with Vault.create(folder, live=False) as vault:
            assert (vault.live, vault.verify_audit()) == (was_there, 0)
    assert (code, existed) == (0, {False, True})


def test_a_kill_anywhere_in_a_rotation_loses_nobody_and_the_next_finishes_it(tmp_path):
    unfinished = set()
    for line in itertools.count(0, 83):
        folder = tmp_path / str(line)
        with Vault.create(folder, live=False) as vault:
            enrol(vault, "ann")
            old_key = vault.key_file.read_text()
        code = exit_code(started(die_at_line, line, lambda folder: rotate_key(Vault.open(folder)), folder))
        if code != -signal.SIGKILL:
            break
        with Vault.open(folder) as vault:
            assert len(vault.templates("ann")) == 1
            unfinished.add(key_status(vault).rotation_unfinished)
            rotation = rotate_key(vault)
        with Vault.open(folder) as vault:
            assert (len(vault.templates("ann")), key_status(vault).rotation_unfinished) == (1, False)
        assert old_key in [path.read_text() for path in rotation.key_file.parent.glob(f"{rotation.key_file.name}.*")]
    assert (code, unfinished) == (0, {False, True})


def test_racing_processes_share_one_vault_and_one_wins_each_name(folder):
    names, barrier = [f"client {index}" for index in range(10)], FORK.Barrier(2, timeout=PATIENCE_S)

    def race(model_id):
        barrier.wait()
        with Vault.create(folder, live=False) as vault:
            for name in names:
                barrier.wait()
                try:
                    enrol(vault, name, template(model_id=model_id))
                except InputError:
                    vault.record_event("lost", name, {"model_id": model_id})

    assert [exit_code(child) for child in [started(race, "a"), started(race, "b")]] == [0, 0]
    with Vault.open(folder) as vault:
        assert list(vault.key_file.parent.iterdir()) == [vault.key_file]
        assert vault.verify_audit() == 2 * len(names)
        for name in names:
            [winner], [_, lost] = vault.templates(name), vault.client(name).history
            assert {winner.model_id, lost.details["model_id"]} == {"a", "b"}
