import numpy as np
import pytest

from biostation.calibration.vectors import audio_visual
from biostation.calibration.vectors.face import covered_views, occlusion_mask
from biostation.calibration.vectors.voice import mfcc_vector, voiced_snr_db
from biostation.core.samples import Audio
from biostation.edge.modalities.face.alignment import align, to_grey
from biostation.edge.modalities.face.classic import HogLbpMatcher
from biostation.edge.modalities.face.occlusion import Occlusion, draw_occlusion
from biostation.simulators.people.face import face
from biostation.simulators.people.voice import voice


@pytest.fixture(scope="module")
def grey():
    pixels = face(1, 0).pixels
    return to_grey(align(pixels, HogLbpMatcher.shipped().locate(pixels)).pixels)


@pytest.mark.parametrize("kind", list(Occlusion)[1:])
def test_the_watershed_outlines_what_was_drawn(grey, kind):
    overlaps = []
    for seed in range(8):
        drawn = draw_occlusion(grey, kind, np.random.default_rng(seed))
        truth, found = drawn != grey, occlusion_mask(drawn, kind)
        overlaps.append((truth & found).sum() / (truth | found).sum())
    assert np.mean(overlaps) > 0.8


def test_a_scarf_lowers_the_trust_in_the_lower_values_only(grey):
    views = covered_views(draw_occlusion(grey, Occlusion.SCARF, np.random.default_rng(0)), Occlusion.SCARF)
    for view, shape in (("gabor", (14, 32, 32)), ("eigenface", (1, 64, 64))):
        trust = views[view].trust.reshape(shape)
        assert views[view].values.size == trust.size
        assert trust[:, :8].min() == 1 > trust[:, -4:].max()
        assert covered_views(grey, Occlusion.NONE)[view].trust.min() == 1


@pytest.mark.parametrize("snr_db", [10, 30])
def test_snr_is_voiced_over_unvoiced_energy_whatever_silence_pads_it(snr_db):
    levels = np.repeat([1, 10 ** (snr_db / 20), 0], 16000)
    waveform = levels * np.random.default_rng(0).normal(0, 0.001, len(levels))
    assert voiced_snr_db(Audio(waveform, 16000)) == pytest.approx(snr_db, abs=0.3)
    assert voiced_snr_db(Audio(0 * waveform, 16000)) == 0


def test_a_noisy_voice_is_trusted_by_its_snr_and_a_missing_face_is_marked(grey):
    clear = voice(1, 0)
    hiss = np.random.default_rng(0).normal(0, clear.waveform.std() / 3, len(clear.waveform))
    noisy = Audio(clear.waveform + hiss, clear.rate_hz)
    vectors = audio_visual([covered_views(grey, Occlusion.NONE)["gabor"], None], [*map(mfcc_vector, (clear, noisy))])
    assert vectors.present.tolist() == [[True, True], [False, True]]
    assert vectors.trust[:, -1] == pytest.approx([1, voiced_snr_db(noisy) / 20])
    assert vectors.trust[1, -1] < 0.8
