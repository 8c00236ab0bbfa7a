from biostation.workflows.chores import Chore, doing
from tests.running_station import wait_for


def test_a_failing_chore_goes_on_and_is_logged_once_without_its_text(caplog):
    tries = []

    def job():
        tries.append(None)
        raise KeyError("Wilhelmina")

    with doing([Chore("backup", 0.001, job)]):
        wait_for(lambda: len(tries) > 3)
    assert caplog.messages == ["The backup failed: KeyError"]
