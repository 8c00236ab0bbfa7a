"""The vectors that describe a voice: cepstra, their slopes and the pitch, for each frame of speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from biostation.core.samples import Arrays, Floats
from biostation.edge.kernels.mfcc import cepstra, cosines
from biostation.edge.modalities.voice.analysis import FILTERS, NOISE_QUANTILE, Analysis, decibels, quantile

CHANNEL_CEPSTRA = 5  # the means of the first few follow the microphone and its distance more than the speaker
DYNAMIC_RANGE = 1e-7  # of energy: keeps an empty band from swamping the cepstra
TREBLE_BANDS = FILTERS.between(5900, 6900)
LOST_TREBLE_DB = -45  # against the telephone band; the dullest wideband voices lie near -33
FAINT_TREBLE_DB, LEAST_TREBLE_RISE_DB = -20, 6
MIDDLE_PITCH_HZ = 150
REHEARSED_SNR_DB = (15, 8)
NOISE_COLOUR = 3  # the spread of the random cepstra that colour a rehearsed noise

Voice: TypeAlias = Sequence[Sequence[Floats]]  # the vectors of each version of each recording


@dataclass(frozen=True)
class Bandwidth:
    name: str
    bands: slice
    cepstra: int
    slopes: int
    handicap: float = 0  # taken off its scores, to bring strangers down to where they are in wideband sound

    def labelled(self, arrays: Arrays) -> Arrays:
        """Named so that they can share a template or a background model with another bandwidth's."""
        return {f"{self.name}.{name}": array for name, array in arrays.items()}

    def part_of(self, arrays: Arrays) -> Arrays:
        prefix = f"{self.name}."
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


WIDE = Bandwidth("wide", slice(None), cepstra=48, slopes=24)
TELEPHONE = Bandwidth("telephone", FILTERS.between(380, 3250), cepstra=24, slopes=20, handicap=0.7)
BANDWIDTHS = (WIDE, TELEPHONE)


def bandwidths_of(analysis: Analysis) -> tuple[Bandwidth, ...]:
    """Those that the sound fills, widest first. In a wider one, all voices that lack the treble would be alike."""
    treble = analysis.energies[:, TREBLE_BANDS].mean(axis=1)
    middle = analysis.energies[:, TELEPHONE.bands].mean(axis=1)
    treble_db, middle_db = (decibels(quantile(energy[analysis.speech], 0.95)) for energy in (treble, middle))
    only_hiss = treble_db - decibels(quantile(treble, NOISE_QUANTILE)) < LEAST_TREBLE_RISE_DB
    return (TELEPHONE,) if treble_db - middle_db < (FAINT_TREBLE_DB if only_hiss else LOST_TREBLE_DB) else BANDWIDTHS


def speech_vectors(analysis: Analysis, bandwidth: Bandwidth) -> Floats:
    speech = np.flatnonzero(analysis.speech)
    energies = analysis.energies[:, bandwidth.bands]
    shapes = cepstra(energies + DYNAMIC_RANGE * energies[speech].mean(), bandwidth.cepstra)
    shapes[:, :CHANNEL_CEPSTRA] -= shapes[speech, :CHANNEL_CEPSTRA].mean(axis=0)
    padded = np.pad(shapes[:, : bandwidth.slopes], ((2, 2), (0, 0)), "edge")
    slopes = (2 * (padded[4:] - padded[:-4]) + padded[3:-1] - padded[1:-3]) / 10
    voiced = np.flatnonzero(analysis.speech & analysis.periodic)
    log_pitch = np.interp(speech, voiced, np.log(analysis.pitch_hz[voiced] / MIDDLE_PITCH_HZ))
    return np.column_stack([shapes[speech], slopes[speech], log_pitch.astype(np.float32)])


def rehearsals(analysis: Analysis, noises: Floats, random: np.random.Generator) -> list[Analysis]:
    """The recording as it is and as it would be in noisier rooms, so that a model knows the voice in all of them.

    `noises` holds log energies: (kinds, frames, bands).
    """
    noisy = [_with_noise(analysis, noises[random.integers(len(noises))], snr, random) for snr in REHEARSED_SNR_DB]
    return [analysis, *(version for version in noisy if (version.speech & version.periodic).any())]


def _with_noise(analysis: Analysis, log_noise: Floats, snr_db: float, random: np.random.Generator) -> Analysis:
    frames, bands = analysis.energies.shape
    colour = cosines(bands, 5)[:, 1:] @ random.standard_normal(4, np.float32) * NOISE_COLOUR
    noise = np.exp(log_noise[(random.integers(len(log_noise)) + np.arange(frames)) % len(log_noise)] + colour)
    noise *= analysis.energies.sum() / noise.sum() * 10 ** (-snr_db / 10)
    return Analysis(analysis.energies + noise, analysis.pitch_hz, analysis.periodicity)
