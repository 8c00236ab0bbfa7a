"""MFCC beside librosa and kaldi-native-fbank, and GMM-UBM scoring beside scikit-learn."""

import copy
import warnings
from collections.abc import Iterator
from pathlib import Path

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.race import Race
from biostation.core.files.audio import read_audio
from biostation.core.samples import Floats
from biostation.edge.kernels import mfcc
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
    return Race(f"MFCC, {SECONDS} s at 16 kHz", ours, peers, 3, 5, f"coefficients within {gap:.0e}")


def _kaldi_options() -> kaldi.MfccOptions:
    options = kaldi.MfccOptions()
    frames, filters = options.frame_opts, options.mel_opts
    frames.dither, frames.preemph_coeff, frames.remove_dc_offset, frames.window_type = 0, 0, False, "hanning"
    filters.num_bins, filters.low_freq, filters.high_freq = BANDS, LOW_HZ, HIGH_HZ
    options.num_ceps, options.use_energy, options.cepstral_lifter = COEFFICIENTS, False, 0
    return options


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
    return Race(work, ours, {"scikit-learn": by_scikit_learn}, 3, 6, f"within {gap:.1%} (top {SHORTLIST} components)")
