import csv
import json

import numpy as np
import pytest

from biostation.core.samples import Motion
from biostation.edge.modalities.gait import TRAIT
from biostation.edge.modalities.gait.cycles import steady_cycles
from biostation.edge.modalities.gait.resampling import resample
from biostation.simulators.people.gait import gait
from tests.edge.modalities.gait.motions import at_rest, joined, part


def test_resampling_keeps_a_walks_band_and_does_not_alias_vibration():
    time_s = np.arange(2000) / 400

    def gain(frequency_hz):
        wave = np.sin(2 * np.pi * frequency_hz * time_s)
        return resample(Motion(time_s, np.tile(wave[:, None], 3))).std() / wave.std()

    assert gain(2) > 0.98
    assert gain(48) < 0.1


@pytest.mark.parametrize("person", range(4))
@pytest.mark.parametrize("stretch", [0.72, 1.45])
def test_a_stride_is_two_steps_at_any_pace(person, stretch):
    walk = gait(person, 0)
    usual_s = np.median(steady_cycles(walk).duration_s)
    stretched = steady_cycles(Motion(walk.time_s * stretch, walk.acceleration_g))
    assert 0.95 < usual_s < 1.3
    assert np.median(stretched.duration_s) == pytest.approx(usual_s * stretch, rel=0.02)


def test_standing_gives_no_cycles():
    walk = gait(0, 0)
    cycles = steady_cycles(joined(at_rest(walk, 20), walk, at_rest(walk, 20)))
    assert len(cycles) > 18
    assert cycles.start_s.min() > 19.4
    assert cycles.end_s.max() < 35.6


def test_no_cycle_spans_a_gap():
    walk = gait(0, 0)
    cycles = steady_cycles(part(walk, (walk.time_s < 7) | (walk.time_s > 7.25)))
    assert len(cycles) > 14
    assert ((cycles.end_s < 7) | (cycles.start_s > 7.25)).all()


def test_real_strides_agree_with_foot_sensors(real_data):
    folder = real_data / "gait-ipol"
    inside = []
    for name, events in json.loads((folder / "events.json").read_text()).items():
        cycles = steady_cycles(TRAIT.read_file(folder / name))
        strides_s = np.concatenate([np.diff(events[foot], axis=0)[:, 1] for foot in ("left_swing_s", "right_swing_s")])
        assert np.median(cycles.duration_s) == pytest.approx(np.median(strides_s), rel=0.04), name
        start_s, end_s = events["walk_s"]
        inside.extend((cycles.start_s > start_s - 0.5) & (cycles.end_s < end_s + 0.5))
    assert np.mean(inside) > 0.99


@pytest.mark.parametrize("person", ["s001", "s002", "s003"])
def test_a_real_run_has_cycles_where_it_is_labelled_walking(real_data, person):
    folder = real_data / "gait-hapt" / "continuous"
    cycles = steady_cycles(TRAIT.read_file(folder / f"{person}-session1.csv"))
    for label in csv.DictReader((folder / f"{person}-session1-labels.csv").read_text().splitlines()):
        start_s, end_s = float(label["start_s"]), float(label["end_s"])
        found = ((cycles.end_s > start_s) & (cycles.start_s < end_s)).sum()
        if label["activity"] == "walking":
            assert found > (end_s - start_s) / 0.75  # a step takes about 0.6 s
        elif not label["activity"].endswith("stairs"):
            assert found == 0
