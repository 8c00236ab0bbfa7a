"""Sound files: WAV, FLAC, OGG and whatever else libsndfile opens."""

import io
import re
from pathlib import Path

import numpy as np
import soundfile

from biostation.core.errors import InputError
from biostation.core.files.content import read_bytes
from biostation.core.samples import Audio

MOST_MEGABYTES = 500
MOST_MINUTES = 10
MOST_VALUES = 250_000_000  # frames times channels, since compressed silence takes no room on disk
UNKNOWN_LENGTH = 0x7FFF_0000  # and above: what a recorder writes when it cannot go back to fill the length in


def read_audio(path: Path) -> Audio:
    """The loudest channel. A mix could cancel the voice or hide clipping."""
    try:
        with soundfile.SoundFile(io.BytesIO(read_bytes(path, MOST_MEGABYTES))) as file:
            if _is_cut_off(file.extra_info):
                raise InputError(f"{path}: the file is cut off", "Record or copy it again.")
            if file.frames > 60 * MOST_MINUTES * file.samplerate or file.frames * file.channels > MOST_VALUES:
                cause = f"{path}: the sound is longer than {MOST_MINUTES} minutes, or has too many channels"
                raise InputError(cause, "Cut it down to the part you need.")
            channels, rate_hz = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        cause = f"{path}: not a sound file, or damaged or cut off ({error.error_string.rstrip('.')})"
        raise InputError(cause, "Save it again as WAV, FLAC or OGG.") from None
    if not channels.size or not np.isfinite(channels).all():
        raise InputError(f"{path}: it holds no sound, or values that are NaN or infinite", "Record it again.")
    loudest = int(np.argmax(channels.var(axis=0, dtype=np.float64))) if channels.shape[1] > 1 else 0
    return Audio(np.ascontiguousarray(channels[:, loudest]), rate_hz)


def _is_cut_off(log: str) -> bool:
    """libsndfile reads what there is of a short WAV or OGG, and tells only its log."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log)
    short_wav = sizes is not None and int(sizes[2]) < int(sizes[1]) < UNKNOWN_LENGTH
    return short_wav or re.search("end-of-stream|Junk after the last page", log, re.IGNORECASE) is not None
