import time

import pytest

from biostation.core.errors import InputError
from biostation.edge.vault import EnrolMode
from tests.edge.vault.vault_helpers import enrol


def test_a_slot_is_reused_only_after_the_unit_has_deleted_it(vault):
    assert [vault.reserve_slot(unit, 2) for unit in ("left", "left", "right")] == [1, 2, 1]
    vault.release_slot("left", 1)
    assert vault.slots_to_delete() == vault.slots_to_delete("left") == [("left", 1)]
    assert vault.slots_to_delete("right") == []
    with pytest.raises(InputError, match="All 2 slots"):
        vault.reserve_slot("left", 2)
    vault.slot_deleted("left", 1)
    assert vault.reserve_slot("left", 2) == 1


def test_replacing_and_erasing_queue_the_slots_of_the_client(vault):
    enrol(vault, "ann", slots=[("unit", vault.reserve_slot("unit", 9))])
    enrol(vault, "ann", mode=EnrolMode.REPLACE, slots=[("unit", vault.reserve_slot("unit", 9))])
    assert vault.client("ann").slots == [("unit", 2)]
    assert vault.slots_to_delete() == [("unit", 1)]
    vault.erase("ann")
    assert vault.slots_to_delete() == [("unit", 1), ("unit", 2)]


def test_an_assigned_slot_cannot_be_taken_released_or_freed(vault):
    enrol(vault, "ann", slots=[("unit", vault.reserve_slot("unit", 9))])
    for slot in (1, 2):
        with pytest.raises(InputError, match="not reserved"):
            enrol(vault, "bo", slots=[("unit", slot)])
    with pytest.raises(InputError, match="not awaiting deletion"):
        vault.slot_deleted("unit", 1)
    vault.release_slot("unit", 1)
    assert vault.slots_to_delete() == []


@pytest.mark.parametrize("step_s", [3601, -7200])
def test_an_old_reservation_is_queued_for_good(vault, monkeypatch, step_s):
    vault.reserve_slot("unit", 9)
    later = time.time() + step_s
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        with pytest.raises(InputError, match="run out"):
            enrol(vault, "ann", slots=[("unit", 1)])
        assert vault.slots_to_delete() == [("unit", 1)]
    assert vault.slots_to_delete() == [("unit", 1)]
