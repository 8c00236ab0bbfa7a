import json
import unicodedata
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import InputError
from biostation.edge.vault import EnrolMode, StoredTemplate, Vault, checked_name
from tests.edge.vault.vault_helpers import enrol, files, template


def models(vault, name):
    return [(each.trait, each.model_id) for each in vault.templates(name)]


def test_templates_come_back_after_reopening(vault, folder):
    enrol(vault, "ann", template(seed=3))
    with Vault.open(folder) as reopened:
        [stored] = reopened.templates("ann")
    assert (stored.trait, stored.model_id, stored.device_model) == ("voice", "m1", "desk-device")
    np.testing.assert_array_equal(stored.arrays["values"], template(seed=3).arrays["values"], strict=True)
    assert "values" not in repr(stored)


@pytest.mark.parametrize(
    ("name", "mode", "message"),
    [
        ("ann", EnrolMode.NEW, "--add.*--replace"),
        ("bo", EnrolMode.ADD, "No client"),
        ("bo", EnrolMode.REPLACE, "No client"),
    ],
)
def test_the_wrong_mode_is_refused_early_and_late(vault, folder, name, mode, message):
    enrol(vault, "ann")
    before = files(folder)
    with pytest.raises(InputError, match=message):
        vault.check_enrolment(name, mode)
    with pytest.raises(InputError, match=message):
        enrol(vault, name, mode=mode)
    assert files(folder) == before


def test_adding_never_doubles_a_model_and_lists_the_newest_first(vault):
    enrol(vault, "ann")
    with pytest.raises(InputError, match="already has a voice template"):
        enrol(vault, "ann", template("gait"), template(), mode=EnrolMode.ADD)
    enrol(vault, "ann", template("gait"), template("face"), mode=EnrolMode.ADD)
    vault.add_template("ann", template(model_id="m2"), "new model")
    assert models(vault, "ann") == [("voice", "m2"), ("gait", "m1"), ("face", "m1"), ("voice", "m1")]


def test_a_template_needs_consent_for_its_trait(vault):
    enrol(vault, "ann")
    with pytest.raises(InputError, match="not consented to face"):
        vault.add_template("ann", template("face"), "new model")


def test_replacing_keeps_history_and_replay_memory(vault):
    enrol(vault, "ann", digests=[b"first"])
    enrol(vault, "ann", template("gait"), mode=EnrolMode.REPLACE)
    assert models(vault, "ann") == [("gait", "m1")]
    assert [entry.details["mode"] for entry in vault.client("ann").history] == ["new", "replace"]
    assert vault.seen_before("ann", [b"first"]) == {b"first"}


def test_replay_memory_is_kept_for_each_client(vault):
    enrol(vault, "ann", digests=[b"a"])
    enrol(vault, "bo", digests=[b"b"])
    vault.record_decision("ann", {"outcome": "accept"}, iter([b"a", b"c"]))
    assert vault.seen_before("ann", iter([b"a", b"b", b"c", b"d"])) == {b"a", b"c"}


def test_a_record_is_plain_json(vault):
    enrol(vault, "ann", template(), template("gait"))
    vault.record_decision("ann", {"outcome": "refer", "score": float("nan")}, [])
    vault.record_event("exported", "ann")
    record = json.loads(json.dumps(asdict(vault.client("ann")), allow_nan=False))
    assert record["traits"] == record["consents"][0]["traits"] == ["gait", "voice"]
    assert record["id_checks"][0]["operator"] == "Olga Operator"
    assert [entry["event"] for entry in record["history"]] == ["enrolled", "decision", "exported"]
    assert record["history"][1]["details"] == {"outcome": "refer", "score": None}


@pytest.mark.parametrize("decision", [{"score": object()}, {"note": "x" * (1 << 20)}])
def test_a_decision_that_cannot_be_stored_leaves_no_digest(vault, decision):
    enrol(vault, "ann")
    with pytest.raises(InputError, match="The details of 'decision'"):
        vault.record_decision("ann", decision, [b"digest"])
    assert not vault.seen_before("ann", [b"digest"])


@pytest.mark.parametrize(
    ("templates", "operator", "message"),
    [
        ([], "olga", "no template"),
        ([template()], "", "operator's name"),
        ([template(), template()], "olga", "already has"),
        ([StoredTemplate("face", "m", "d", {"a": np.broadcast_to(0.0, 1 << 24)})], "olga", "15 MiB"),
    ],
)
def test_a_bad_enrolment_stores_nothing(vault, templates, operator, message):
    with pytest.raises(InputError, match=message):
        vault.enrol("ann", templates, mode=EnrolMode.NEW, operator=operator, digests=[])
    assert vault.clients() == []


@pytest.mark.parametrize("method", [Vault.templates, Vault.client, Vault.erase])
def test_an_unknown_client_is_named(vault, method):
    with pytest.raises(InputError, match="'nobody'"):
        method(vault, "nobody")


def test_names_stay_text(vault):
    names = ["<script>", "a/+#", "O'Neil\"; --", "山田\u3000太郎", "علی\u200cپور", "Zoë", "x" * 128]
    for name in names:
        enrol(vault, unicodedata.normalize("NFD", name))
    assert [client.name for client in vault.clients()] == sorted(names)
    assert vault.client("Zoë").name == "Zoë"


@pytest.mark.parametrize("name", ["", " ann", "ann\u00a0", "a\nb", "a\0", "a\u202eb", "\udc80", "\u200d", "x" * 129])
def test_unusable_names_are_refused(vault, name):
    with pytest.raises(InputError, match="client's name"):
        enrol(vault, name)


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=30))
def test_checking_a_name_twice_changes_nothing(name):
    assert checked_name(checked_name(name)) == checked_name(name)
