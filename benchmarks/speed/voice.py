"""MFCC beside librosa and kaldi-native-fbank, pitch beside NumPy and SciPy, and GMM-UBM scoring beside scikit-learn."""

import copy
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.race import Race
from biostation.core.files.audio import read_audio
from biostation.core.samples import Floats
from biostation.edge.kernels import gmm, mfcc, pitch
from biostation.edge.kernels.gmm import SHORTLIST, Mixture

SECONDS = 7
BANDS, LOW_HZ, HIGH_HZ, COEFFICIENTS = 64, 50, 7600, 40  # the matcher's own
COMPONENTS, DIMENSIONS, FRAMES = 256, 60, 700
RELEVANCE = 16
FILTERS = mfcc.MelFilters(BANDS, LOW_HZ, HIGH_HZ)


def races(data: Path) -> Iterator[Race]:
    readers = [
        np.concatenate([read_audio(path).waveform for path in sorted(person.glob("*.flac"))])
        for person in sorted((data / "voice-read").glob("s*"))[:10]
    ]
    yield _mfcc_race(readers[0][: SECONDS * mfcc.RATE_HZ])
    yield _pitch_race(soxr.resample(readers[0][: SECONDS * mfcc.RATE_HZ], mfcc.RATE_HZ, pitch.RATE_HZ))
    yield _gmm_race([_vectors(waveform) for waveform in readers])


def _mfcc_race(waveform: Floats) -> Race:
    def ours() -> Floats:
        return mfcc.cepstra(FILTERS.energies(waveform), COEFFICIENTS)

    # librosa centres the window in the transform, and would otherwise build its filters anew at each call.
    padded = np.pad(waveform, (mfcc.FFT_SIZE - mfcc.FRAME) // 2)
    weights = np.pad(FILTERS.weights, ((0, 0), (0, 1)))

    def by_librosa() -> Floats:
        spectra = librosa.stft(
            padded, n_fft=mfcc.FFT_SIZE, hop_length=mfcc.HOP, win_length=mfcc.FRAME, window=mfcc.WINDOW, center=False
        )
        return librosa.feature.mfcc(S=np.log(weights @ np.abs(spectra) ** 2), n_mfcc=COEFFICIENTS).T

    options, samples = _kaldi_options(), waveform.tolist()

    def by_kaldi() -> Floats:
        stream = kaldi.OnlineMfcc(options)
        stream.accept_waveform(mfcc.RATE_HZ, samples)
        return np.array([stream.get_frame(frame) for frame in range(stream.num_frames_ready)])

    peers = {"librosa": by_librosa, "kaldi-native-fbank": by_kaldi}
    gap = max(np.abs(peer() - ours()).max() for peer in peers.values())
    assert gap < 0.01, gap
    transform = 2.5 * mfcc.FFT_SIZE * np.log2(mfcc.FFT_SIZE)
    operations = len(ours()) * (transform + 2 * np.count_nonzero(weights) + 2 * BANDS * COEFFICIENTS)
    return Race(f"MFCC, {SECONDS} s at 16 kHz", ours, peers, 3, 5, f"coefficients within {gap:.0e}", [mfcc], operations)


def _kaldi_options() -> kaldi.MfccOptions:
    options = kaldi.MfccOptions()
    frames, filters = options.frame_opts, options.mel_opts
    frames.dither, frames.preemph_coeff, frames.remove_dc_offset, frames.window_type = 0, 0, False, "hanning"
    filters.num_bins, filters.low_freq, filters.high_freq = BANDS, LOW_HZ, HIGH_HZ
    options.num_ceps, options.use_energy, options.cepstral_lifter = COEFFICIENTS, False, 0
    return options


def _pitch_race(waveform: Floats) -> Race:
    """librosa's YIN is another method with other results, so the peers differ in how they take the lagged products."""
    span = pitch.WINDOW + pitch.LONGEST_LAG + 1
    frames = sliding_window_view(waveform, span)[:: pitch.HOP]
    size = fft.next_fast_len(span, real=True)

    def by_einsum() -> Floats:
        return np.einsum("fls,fs->fl", sliding_window_view(frames, pitch.WINDOW, axis=1), frames[:, : pitch.WINDOW])

    def by_vecdot() -> Floats:
        return np.vecdot(sliding_window_view(frames, pitch.WINDOW, axis=1), frames[:, None, : pitch.WINDOW])

    def by_fft() -> Floats:
        spectra = fft.rfft(frames, size) * fft.rfft(frames[:, : pitch.WINDOW], size).conj()
        return fft.irfft(spectra, size)[:, : pitch.LONGEST_LAG + 2]

    def ours() -> tuple[Floats, Floats]:
        return pitch.track_pitch(waveform, len(frames))

    def tracker(products: Callable[[], Floats]) -> Callable[[], tuple[Floats, Floats]]:
        return lambda: _highest_peaks(_normalised(products(), waveform))

    peers = {"NumPy einsum": tracker(by_einsum), "NumPy vecdot": tracker(by_vecdot), "SciPy FFT": tracker(by_fft)}
    for name, peer in peers.items():
        np.testing.assert_allclose(peer(), ours(), rtol=1e-3, atol=1e-4, err_msg=name)
    return Race(
        f"Pitch, {SECONDS} s at 4 kHz",
        ours,
        peers,
        2,
        4,
        "pitch and periodicity within 0.1%",
        [pitch],
        2 * len(waveform) * (pitch.LONGEST_LAG - pitch.SHORTEST_LAG),
    )


def _normalised(products: Floats, waveform: Floats) -> Floats:
    energy = np.cumulative_sum(waveform**2, dtype=np.float64, include_initial=True)
    norms = np.sqrt(energy[pitch.WINDOW :] - energy[: -pitch.WINDOW], dtype=np.float32)
    lagged = sliding_window_view(norms, products.shape[1])[:: pitch.HOP]
    return products / (lagged[:, :1] * lagged + np.float32(1e-12))


def _highest_peaks(correlation: Floats) -> tuple[Floats, Floats]:
    lags = np.arange(pitch.SHORTEST_LAG, pitch.LONGEST_LAG + 1, dtype=np.float32)
    before, at, after = (correlation[:, pitch.SHORTEST_LAG + step :][:, : len(lags)] for step in (-1, 0, 1))
    is_peak = (at > before) & (at >= after) & (at > 0)
    slope = before - after
    shift = slope / (2 * np.minimum((before - at) + (after - at), -1e-20))
    height = (at - slope * shift / 4) * is_peak
    best = np.arange(len(at)), np.argmax(height * (1 - pitch.OCTAVE_COST * np.log2(lags)), axis=1)
    return pitch.RATE_HZ / (lags[best[1]] + shift[best] * is_peak[best]), height[best]


def _vectors(waveform: Floats) -> Floats:
    shapes = mfcc.cepstra(FILTERS.energies(waveform), DIMENSIONS // 3)
    slopes = np.gradient(shapes, axis=0)
    return np.hstack([shapes - shapes.mean(axis=0), slopes, np.gradient(slopes, axis=0)])


def _gmm_race(readers: list[Floats]) -> Race:
    background = GaussianMixture(
        COMPONENTS, covariance_type="diag", reg_covar=0.01, max_iter=5, init_params="random_from_data", random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        background.fit(np.vstack(readers[1:]))
    mixture = Mixture(background.weights_, background.means_, background.covariances_)
    probe, enrolment = readers[0][:FRAMES], readers[0][FRAMES:]
    counts, sums = mixture.statistics(enrolment)
    offsets = (sums / (counts[:, None] + RELEVANCE))[None]
    speaker = copy.deepcopy(background)
    speaker.means_ += offsets[0] / mixture.scales

    def ours() -> float:
        return float(mixture.log_likelihood_ratios(probe, offsets).mean())

    def by_scikit_learn() -> float:
        return float(speaker.score(probe) - background.score(probe))

    gap = abs(ours() / by_scikit_learn() - 1)
    assert gap < 0.03, gap
    work = f"GMM-UBM score, {COMPONENTS} x {DIMENSIONS}, {FRAMES} frames"
    return Race(
        work,
        ours,
        {"scikit-learn": by_scikit_learn},
        3,
        6,
        f"within {gap:.1%} (top {SHORTLIST} components)",
        [gmm],
        2 * COMPONENTS * 2 * DIMENSIONS * FRAMES,
    )
