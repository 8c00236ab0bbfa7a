import pytest

from biostation.edge.sessions.messages import Result
from biostation.edge.sessions.outbox import Outbox
from biostation.edge.sessions.signing import Signer
from biostation.edge.station.health import DeviceHealth
from biostation.edge.vault import Vault


@pytest.fixture
def vault(tmp_path):
    with Vault.create(tmp_path / "vault", live=False) as vault:
        yield vault


def add_decision(outbox, vault, reference):
    fields = dict.fromkeys(("station", "reason", "requested_by", "decided_at", "expires_at"), "")
    result = Result(
        test=True, kind="verify", reference=reference, client=None, outcome="refer", clock_synchronised=True, **fields
    )
    signed = Signer(vault).sign(result)
    outbox.add_decision(signed, signed)


def test_a_full_outbox_sheds_the_oldest_health_events_and_never_a_decision(vault):
    outbox = Outbox(vault, limit=3)
    add_decision(outbox, vault, "first")
    for restarts in range(4):
        outbox.add_health(DeviceHealth(device="hip", driver="mr100", trait="gait", state="ready", restarts=restarts))
    assert [message.body.get("restarts") for message in outbox.oldest(9)] == [None, 2, 3]
    for reference in "abcd":
        add_decision(outbox, vault, reference)
    assert [message.kind for message in outbox.oldest(9)] == ["decision"] * 5


def test_a_message_stays_across_restarts_until_it_is_acknowledged(vault, tmp_path):
    add_decision(Outbox(vault, limit=9), vault, "first")
    with Vault.open(tmp_path / "vault") as reopened:
        outbox = Outbox(reopened, limit=9)
        [message] = outbox.oldest(9)
        assert [outbox.acknowledge(message.id), outbox.acknowledge(message.id), len(outbox)] == [1, 0, 0]
