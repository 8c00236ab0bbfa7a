"""Finds one spoken phrase in a microphone's stream."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from biostation.core.errors import TryAgain
from biostation.core.samples import Audio, Integers
from biostation.edge.kernels.mfcc import HOP, LEAST_ENERGY, RATE_HZ
from biostation.edge.modalities.voice.analysis import FRAMES_A_SECOND, NOISE_QUANTILE, analyse, decibels, quantile
from biostation.edge.modalities.voice.quality import CHECK_MICROPHONE

STEP_FRAMES, LOOK_AHEAD_FRAMES = 10, 5  # the stream is judged in equal steps, however it arrives
KEPT_S = 14
LONGEST_PHRASE_S = 10
ENDING_PAUSE_S = 1.5  # longer than a pause between digits
MARGIN_S = 0.4  # keeps the consonants around the outer vowels, and some of the room's noise to measure
SYLLABLE_FRAMES = 5
LEAST_VOWELS_S = 0.25  # less is a cough or a word aside
VOWEL_OVER_NOISE_DB = 9
VOWEL_RANGE_DB = 20  # under the loudest syllable; fainter voices are other people's


class PhraseEndpointer:
    """Listens for vowels, which are loud and periodic, as clatter and traffic are not."""

    def __init__(self) -> None:
        self._waveform = np.empty(0, np.float32)
        self._energy = np.empty(0, np.float32)  # of each frame judged so far
        self._periodic = np.empty(0, np.bool_)
        self._phrase: tuple[int, int] | None = None  # its first and last frames
        self._complete = False
        self._rate_hz = RATE_HZ

    def feed(self, piece: Audio) -> bool:
        self._rate_hz = piece.rate_hz  # a calibrated microphone tells its true rate, which is near enough to listen at
        step = STEP_FRAMES * HOP
        for start in range(0, len(piece.waveform), step):
            if self._complete:
                break
            self._waveform = np.append(self._waveform, np.nan_to_num(piece.waveform[start : start + step]).clip(-1, 1))
            unjudged = self._waveform[len(self._energy) * HOP :]
            if len(unjudged) >= (needed := step + LOOK_AHEAD_FRAMES * HOP):
                self._judge(Audio(unjudged[:needed], RATE_HZ))
        return self._complete

    def sample(self) -> Audio:
        if self._phrase is None:
            raise TryAgain("no speech was heard", CHECK_MICROPHONE)
        first, last = self._phrase
        margin = round(MARGIN_S * FRAMES_A_SECOND)
        return Audio(self._waveform[max(first - margin, 0) * HOP : (last + margin) * HOP], self._rate_hz)

    def _judge(self, step: Audio) -> None:
        analysis = analyse(step)
        forgotten = max(len(self._energy) + STEP_FRAMES - KEPT_S * FRAMES_A_SECOND, 0)
        self._waveform = self._waveform[forgotten * HOP :]
        self._energy = np.append(self._energy[forgotten:], analysis.vowel_energy[:STEP_FRAMES])
        self._periodic = np.append(self._periodic[forgotten:], analysis.periodic[:STEP_FRAMES])

        vowels, pause = self._vowels(), ENDING_PAUSE_S * FRAMES_A_SECOND
        groups = np.split(vowels, np.flatnonzero(np.diff(vowels) > pause) + 1)
        phrases = [
            (int(group[0]), int(group[-1])) for group in groups if len(group) >= LEAST_VOWELS_S * FRAMES_A_SECOND
        ]
        self._phrase = phrases[-1] if phrases else None
        if self._phrase:
            since_first, since_last = len(self._energy) - np.array(self._phrase)
            self._complete = bool(since_last > pause or since_first > LONGEST_PHRASE_S * FRAMES_A_SECOND)

    def _vowels(self) -> Integers:
        """All frames are judged anew each time, as the room's noise and the speaker's level become known."""
        sounding = self._energy[self._energy > LEAST_ENERGY]
        if not len(sounding):
            return np.empty(0, np.intp)
        mostly_periodic = sliding_window_view(self._periodic, SYLLABLE_FRAMES).mean(axis=1) > 0.5
        held = sliding_window_view(self._energy, SYLLABLE_FRAMES).min(axis=1) * mostly_periodic
        held_db, noise_db = decibels(held), decibels(quantile(sounding, NOISE_QUANTILE))
        return np.flatnonzero(held_db > max(noise_db + VOWEL_OVER_NOISE_DB, held_db.max() - VOWEL_RANGE_DB))
