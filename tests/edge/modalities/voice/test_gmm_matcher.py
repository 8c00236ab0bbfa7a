import numpy as np
import pytest

from biostation.calibration.trials import Probe, run_trials
from biostation.core.arrays import pack_arrays, unpack_arrays
from biostation.core.errors import InputError
from biostation.core.files.audio import read_audio
from biostation.edge.fusion.error_rates import equal_error
from biostation.edge.modalities.voice import training
from biostation.edge.modalities.voice.gmm_matcher import TEMPLATES_AT_ONCE, GmmMatcher
from biostation.simulators.people.voice import voice
from tests.edge.modalities.voice.sounds import noisy, resampled, sound, telephoned

MATCHER = GmmMatcher.shipped()
REAL_THRESHOLD = 4.5  # real voices have their equal error rate near here


def template_of(recordings):
    return MATCHER.enrol([MATCHER.extract(audio) for audio in recordings])


def by_class(matcher, people, enrolled=3):
    probes = [Probe(name, audio) for name, recordings in people.items() for audio in recordings[enrolled:]]
    trials = run_trials(matcher, {name: recordings[:enrolled] for name, recordings in people.items()}, probes)
    return [np.array([trial.score for trial in trials if trial.genuine is side]) for side in (True, False)]


def synthetic(people, attempts):
    return {str(person): [voice(person, attempt) for attempt in range(attempts)] for person in people}


@pytest.fixture(scope="module")
def templates():
    return [template_of(recordings) for recordings in synthetic(range(3), 3).values()]


@pytest.fixture(scope="module")
def speakers(real_data):
    folders = sorted(real_data.glob("voice-digits/s*"))[:20:2]
    return {folder.name: [read_audio(path) for path in sorted(folder.glob("*.flac"))[:5]] for folder in folders}


def test_synthetic_people_are_told_apart_at_the_real_threshold():
    genuine, impostor = by_class(MATCHER, synthetic(range(10), 5))
    assert impostor.max() < REAL_THRESHOLD < genuine.min()


@pytest.mark.parametrize(
    "change",
    [
        lambda audio: sound(audio.waveform / 50),
        lambda audio: sound(audio.waveform + 0.4),
        lambda audio: sound(-audio.waveform),
        lambda audio: sound(np.pad(audio.waveform, 48_000)),
        lambda audio: resampled(audio, 22_050),
        lambda audio: resampled(audio, 192_000),
    ],
    ids=["level", "offset", "polarity", "digital silence", "22 kHz", "192 kHz"],
)
def test_the_recorder_does_not_change_the_scores(templates, change):
    plain, changed = (
        MATCHER.compare(templates, MATCHER.extract(audio)) for audio in (voice(0, 3), change(voice(0, 3)))
    )
    np.testing.assert_allclose(changed, plain, atol=0.3)


def test_no_score_depends_on_the_other_templates(templates):
    mixed = [*templates, template_of([resampled(voice(3, 0), 8_000)])]
    probe = MATCHER.extract(voice(0, 3))
    alone = [MATCHER.compare([template], probe)[0] for template in mixed]
    repeats = TEMPLATES_AT_ONCE // 2
    np.testing.assert_allclose(MATCHER.compare(mixed * repeats, probe), alone * repeats, atol=1e-3)
    assert MATCHER.compare([], probe).shape == (0,)


@pytest.mark.parametrize("copies", [1, 3])
def test_one_recording_makes_a_small_template_that_survives_storage(copies):
    packed = pack_arrays(template_of([voice(0, 0)] * copies))
    own, other = (MATCHER.compare([unpack_arrays(packed)], MATCHER.extract(voice(person, 1))) for person in (0, 1))
    assert other < REAL_THRESHOLD < own
    assert len(packed) < 20_000


@pytest.mark.parametrize("rate_hz", [8_000, 11_025])
def test_a_narrow_probe_meets_a_wide_template(templates, rate_hz):
    own, *others = MATCHER.compare(templates, MATCHER.extract(resampled(voice(0, 3), rate_hz)))
    assert max(others) < REAL_THRESHOLD < own


def test_real_speakers_are_told_apart(speakers):
    assert equal_error(*by_class(MATCHER, speakers)).rate < 0.03


@pytest.mark.parametrize(
    "condition",
    [telephoned, lambda audio: noisy(telephoned(audio), 30), lambda audio: noisy(audio, 8)],
    ids=["telephone", "hissing telephone", "noise"],
)
def test_a_condition_shared_by_both_sides_does_not_make_strangers_alike(speakers, condition):
    changed = {name: [condition(audio) for audio in recordings] for name, recordings in speakers.items()}
    assert by_class(MATCHER, changed)[1].mean() < by_class(MATCHER, speakers)[1].mean() + 0.7


def test_training_is_repeatable_reports_progress_and_passes_over_bad_recordings(monkeypatch):
    monkeypatch.setattr(training, "MIXTURE_FRAMES", 4_000)
    people, steps = synthetic(range(20, 26), 2), []
    trained = GmmMatcher.train(people, lambda *step: steps.append(step))
    spoilt = {name: [sound([]), *recordings] for name, recordings in people.items()}
    assert GmmMatcher.train(spoilt).model_id == trained.model_id != MATCHER.model_id
    assert {stage for stage, done, total in steps if done == total} == {stage for stage, _, _ in steps} != set()
    assert equal_error(*by_class(trained, synthetic(range(5), 4))).rate < 0.05


def test_too_small_a_cohort_is_refused():
    with pytest.raises(InputError, match="fewer than 4 people"):
        GmmMatcher.train(synthetic(range(2), 2))
