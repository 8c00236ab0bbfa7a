import io
import itertools
import tempfile

import pytest

from biostation.workflows.demo.cast import SyntheticPerson
from biostation.workflows.simulated_desk import SimulatedDesk


@pytest.mark.parametrize("devices", [["colour-camera", "microphone"], ["colour-camera"]])
def test_you_are_recognised_a_friend_is_not_and_nothing_is_kept(cli, monkeypatch, tmp_path, devices):
    requests = itertools.count()

    def give(request):
        number = next(requests)
        return SyntheticPerson(0 if number < 4 * len(devices) else 1).sample(request.trait, number)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with SimulatedDesk(devices) as desk:
        monkeypatch.setattr("biostation.workflows.tryout.laptop_desk", lambda *_: desk)
        monkeypatch.setattr("biostation.cli.terminal.TerminalAttendant", lambda: desk.person(give))
        monkeypatch.setattr("sys.stdin", io.StringIO("\nq\n"))
        run = cli("try", "--json")
    assert (run.status, [decision["outcome"] for decision in run.json]) == (0, ["accept", "refer"])
    assert not list(tmp_path.iterdir())


def test_without_devices_it_says_what_is_missing(cli, tmp_path):
    run = cli("try", "--camera", tmp_path / "no-camera", "--microphone", "no such microphone")
    assert run.status == 3
    assert "No colour-camera" in run.err
    assert "No microphone" in run.err
