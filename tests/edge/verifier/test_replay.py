from dataclasses import replace

import numpy as np
import pytest

from biostation.core.samples import Image
from biostation.edge.verifier.replay import replay_digests
from biostation.simulators.people.gait import gait
from biostation.simulators.people.signature import signature
from biostation.simulators.people.voice import voice


def repeats(first, second):
    return bool(set(replay_digests(first)) & set(replay_digests(second)))


@pytest.mark.parametrize("make", [signature, voice, gait])
def test_new_samples_of_one_person_are_no_replays(make):
    digests = [digest for attempt in range(20) for digest in replay_digests(make(0, attempt))]
    assert len(set(digests)) == len(digests) >= 20


def test_a_quieter_padded_recording_is_a_replay():
    said = voice(0, 0)
    assert repeats(said, replace(said, waveform=np.pad(said.waveform / 2, 777)))


def test_a_trimmed_walk_in_other_units_is_a_replay():
    walk = gait(0, 0)
    assert repeats(walk, replace(walk, time_s=walk.time_s[9:] + 5, acceleration_g=walk.acceleration_g[9:] * 1.01))


def test_a_moved_and_scaled_signature_is_a_replay():
    signed = signature(0, 0)
    assert repeats(signed, replace(signed, position=signed.position * 2.54 + 100, time_s=signed.time_s + 60))


def test_a_grey_picture_saved_as_colour_is_a_replay():
    grey = np.random.default_rng(0).integers(0, 256, (8, 8), dtype=np.uint8)
    assert repeats(Image(grey), Image(np.dstack([grey] * 3)))
    assert not repeats(Image(grey), Image(grey.T))
