import json

import numpy as np
import pytest

from biostation.core.samples import Audio, DepthImage, Image, Motion
from biostation.edge.console.client_feed import ClientFeed
from biostation.edge.console.previews import MOST_WAITING, Previewer
from biostation.edge.sessions.messages import DeskState, Step
from tests.edge.console.serving import client_of, console_on, refusal, session
from tests.running_station import wait_for

LOUD = Audio(np.resize(np.float32([1, -1]), 320), 16_000)


def asking(trait="voice", state="asked"):
    return DeskState(session=session(), steps=(Step(trait=trait, device="device", state=state),))


def test_the_feed_needs_its_token_and_lets_go_of_the_device_when_the_screen_leaves(reception):
    reception.now = asking()
    with console_on(reception) as console, client_of(console) as http:
        for token in (b"", b"Bearer 0", b"Bearer \xe9"):
            assert refusal(http.get("/client/feed", headers={"Authorization": token})) == (401, "unauthenticated")
        assert not reception.taps
        token = console.client_screen_url.partition("#")[2]
        with http.stream("GET", "/client/feed", headers={"Authorization": f"Bearer {token}"}) as feed:
            lines = feed.iter_lines()
            assert json.loads(next(lines))["scene"]["kind"] == "verify"
            assert reception.taps
        wait_for(lambda: not reception.taps)


def test_the_client_is_told_the_outcome_and_nothing_else(reception):
    reception.now = DeskState(session=session(outcome="refer", reason="spoof_suspected", explanation="A flat picture"))
    assert ClientFeed(reception).look() == ({"kind": "verify", "outcome": "refer", "steps": [], "dot": None}, {})


def test_a_preview_lasts_only_as_long_as_its_try(reception):
    feed = ClientFeed(reception)
    reception.now = asking()
    feed.look()
    reception.taps["device"](LOUD)
    assert feed.look()[1] == {1: [{"level": 1.0}]}
    reception.taps["device"](LOUD)
    reception.now = asking()
    scene, previews = feed.look()
    assert (scene["steps"][0]["turn"], previews) == (2, {})
    reception.taps["device"](LOUD)
    reception.now = asking(state="done")
    assert (feed.look()[1], reception.taps) == ({}, {})


@pytest.mark.parametrize("state", [asking("fingerprint"), asking("vein"), asking("face", "waiting")])
def test_some_things_are_never_previewed(reception, state):
    reception.now = state
    ClientFeed(reception).look()
    assert not reception.taps


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (Audio(np.zeros(320, np.float32), 16_000), "level"),
        (Motion(np.arange(3.0), np.eye(3)), "level"),
        (Image(np.zeros((480, 640, 3), np.uint8)), "jpeg"),
        (DepthImage(np.float32([[0, 500], [np.nan, 9000]])), "jpeg"),
    ],
)
def test_previews_that_nobody_takes_do_not_pile_up(sample, expected):
    previewer = Previewer()
    for _ in range(2 * MOST_WAITING):
        previewer(sample)
    taken = previewer.take()
    assert len(taken) == (1 if expected == "jpeg" else MOST_WAITING)
    assert list(taken[0]) == [expected]
