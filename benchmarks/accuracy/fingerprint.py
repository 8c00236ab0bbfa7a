"""Fingerprints of FVC2002 and FVC2004: the first impression enrols, and a probe meets the fingers of its own reader."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.result import Result
from biostation.calibration.trials import Probe, Trial, run_trials
from biostation.core.files.images import read_image
from biostation.core.samples import Image, Sample
from biostation.edge.modalities.fingerprint import TRAIT

FVC2002 = ("finger-fvc2002-db1", "finger-fvc2002-db2")
FVC2004 = ("finger-fvc2004-db1", "finger-fvc2004-db3")
TUNED_ON = frozenset(f"{name}/s{number:03}" for name in FVC2002 + FVC2004 for number in range(1, 11, 2))
SMALL_READER_PX = 192


def results(data: Path) -> Iterator[Result]:
    matcher = TRAIT.matchers[0].name
    yield Result("fingerprint, FVC2002 DB1 + DB2", _trials(data, FVC2002), TUNED_ON, 0.04, 0.019, matcher)
    yield Result("fingerprint, FVC2004 DB1 + DB3", _trials(data, FVC2004), TUNED_ON, 0.08, 0.04, matcher)
    records = _trials(data, FVC2002[:1], ".iso")
    yield Result("fingerprint, another maker's ISO records of FVC2002 DB1", records, TUNED_ON)
    crops = _trials(data, FVC2002 + FVC2004, read=_as_small_reader)
    yield Result("fingerprint, 192 x 192 4-bit centre crops of all four (derived)", crops, TUNED_ON)


def _trials(
    data: Path, databases: Sequence[str], suffix: str = ".png", read: Callable[[Path], Sample] = TRAIT.read_file
) -> list[Trial]:
    trials = []
    for database in databases:
        fingers = {
            f"{database}/{folder.name}": [read(path) for path in sorted(folder.glob(f"*{suffix}"))]
            for folder in sorted((data / database).glob("s*/"))
        }
        probes = [Probe(finger, sample) for finger, samples in fingers.items() for sample in samples[1:]]
        enrolments = {finger: samples[:1] for finger, samples in fingers.items()}
        trials += run_trials(TRAIT.matchers[0].shipped(), enrolments, probes)
    return trials


def small_frame(image: Image) -> Image:
    """The middle of a frame in 16 grey levels, which is the size and depth of an R503's."""
    top, left = ((side - SMALL_READER_PX) // 2 for side in image.pixels.shape)
    return Image(image.pixels[top : top + SMALL_READER_PX, left : left + SMALL_READER_PX] // 16 * 17)


def _as_small_reader(path: Path) -> Image:
    return small_frame(read_image(path))
