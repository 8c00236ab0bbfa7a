"""A bad sensor, or a step that was done badly, fails by name."""

from dataclasses import replace

import numpy as np
import pytest

from biostation.calibration.sensors.depth import DepthProcedure
from biostation.calibration.sensors.gaze import GazeProcedure
from biostation.calibration.sensors.microphone import KeepQuiet, MicrophoneProcedure, PlayTone, SpeakUp
from biostation.calibration.sensors.pen import PenProcedure
from biostation.calibration.sensors.vein import VeinProcedure
from biostation.core.samples import Audio, GazeTrace, Image
from biostation.simulators.flaws import flaw_of
from biostation.workflows.calibrating.jobs import USUAL_PROCEDURES
from biostation.workflows.calibrating.simulated_engineer import answer
from tests.calibration.sensors.fits import ScriptedBench, failures

DEPTH, GAZE, MICROPHONE, PEN, VEIN = (
    DepthProcedure(),
    GazeProcedure(),
    MicrophoneProcedure(),
    PenProcedure(),
    VeinProcedure(),
)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def flawed(**flaws):
    return lambda sample, step: flaw_of(flaws, type(sample))(sample)


def changed(field, change, at=object):
    return lambda sample, step: (
        replace(sample, **{field: change(getattr(sample, field))}) if isinstance(step, at) else sample
    )


def looked_away_from_the_last_dot(trace, step):
    return replace(trace, position_px=trace.position_px + 200 * (trace.time_s > trace.time_s[-1] - 2)[:, None])


def shadow_on_the_second_card(image, step):
    return Image(np.vstack([image.pixels[:100] // 10 * 8, image.pixels[100:]])) if "Turn" in step.prompt else image


def fit_of(procedure, spoil):
    random = np.random.default_rng(0)
    return procedure.live(ScriptedBench(answer=lambda step: [spoil(answer(step, random), step)]))


@pytest.mark.parametrize("procedure", [DEPTH, GAZE, MICROPHONE, PEN, VEIN], ids=lambda each: each.kind)
def test_a_sound_sensor_passes(procedure):
    fit = fit_of(procedure, lambda sample, step: sample)
    assert fit.correction
    assert not failures(fit)


@pytest.mark.parametrize("kind", USUAL_PROCEDURES)
def test_a_sensor_that_gives_nothing_is_not_fitted(kind):
    fit = USUAL_PROCEDURES[kind].live(ScriptedBench(answer=lambda step: []))
    assert fit.correction is None
    assert failures(fit)


@pytest.mark.parametrize(
    ("figure", "procedure", "spoil"),
    [
        ("scale", DEPTH, flawed(scale=1.1)),
        ("distances with a wall", DEPTH, changed("depth_mm", np.zeros_like)),
        ("noise", DEPTH, changed("depth_mm", lambda mm: mm + 6 * noise(480, 640))),
        ("bow of the plane", DEPTH, changed("depth_mm", lambda mm: mm + 40 * np.linspace(-1, 1, 640) ** 2)),
        ("tilt of the wall", DEPTH, changed("depth_mm", lambda mm: mm / np.linspace(0.8, 1.2, 640))),
        ("pixels with a reading", DEPTH, changed("depth_mm", lambda mm: mm * (noise(480, 640) < 1))),
        ("error in distance", DEPTH, changed("depth_mm", lambda mm: mm + 15 * (abs(mm.mean() - 600) < 50))),
        ("error before", GAZE, flawed(offset_px=(300, 0))),
        ("error in scale", GAZE, flawed(scale=1.25, offset_px=(-240, -135))),
        ("validation error, worst", GAZE, looked_away_from_the_last_dot),
        ("scatter at a dot", GAZE, changed("position_px", lambda px: px + 60 * noise(*px.shape))),
        ("dots that were looked at", GAZE, lambda trace, _: GazeTrace(trace.time_s[:900], trace.position_px[:900])),
        ("gain", MICROPHONE, flawed(gain_db=-20)),
        ("purity of the tone", MICROPHONE, changed("waveform", np.zeros_like)),
        ("purity of the tone", MICROPHONE, changed("waveform", lambda wave: 0.05 * noise(len(wave)), PlayTone)),
        ("noise floor", MICROPHONE, changed("waveform", lambda wave: 20 * wave, KeepQuiet)),
        ("clipped speech", MICROPHONE, changed("waveform", lambda wave: (20 * wave).clip(-1, 1), SpeakUp)),
        ("speech over noise", MICROPHONE, changed("waveform", lambda wave: wave / 100, SpeakUp)),
        ("clock error", MICROPHONE, lambda sound, _: Audio(sound.waveform, round(sound.rate_hz * 48 / 44.1))),
        ("exposure", VEIN, flawed(exposure=0.3)),
        ("over-exposed", VEIN, flawed(exposure=1.6, vignetting=0.3)),
        ("dead pixels", VEIN, flawed(dead_pixels=500)),
        ("light at the darkest", VEIN, flawed(vignetting=0.8)),
        ("unevenness after", VEIN, shadow_on_the_second_card),
        ("range", PEN, flawed(pressure_range=(0.2, 0.2))),
        ("lightest touch", PEN, flawed(pressure_range=(0.4, 1))),
        ("saturated", PEN, flawed(pressure_range=(0, 2))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_figure_outside_its_tolerance_fails(figure, procedure, spoil):
    assert figure in failures(fit_of(procedure, spoil))
