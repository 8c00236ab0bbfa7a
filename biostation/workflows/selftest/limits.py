"""The acceptance limits of the table [checks]: rate, loss, jitter, latency and recovery time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from biostation.calibration.diagnosis.figures import Note, figures_of, note_of
from biostation.core.samples import Audio
from biostation.workflows.selftest.subject import READ_S, Breach, CannotTest, Subject, read_until

LATENCY_PERCENTILE = 95
OFF_S = 1.0  # for the device's capacitors to empty


@dataclass(frozen=True)
class Measure:
    value: float
    unit: str
    most: float
    least: float | None = None

    @property
    def passed(self) -> bool:
        return self.value <= self.most and (self.least is None or self.value >= self.least)

    def __str__(self) -> str:
        limit = f"at most {self.most:g}" if self.least is None else f"{self.least:g} to {self.most:g}"
        return f"{self.value:.1f} {self.unit} ({limit})"


def stream(subject: Subject) -> list[Measure | CannotTest]:
    if not subject.streams:
        raise CannotTest("it sends only when it is used")
    notes, ages_s = _listen(subject)
    if (figures := figures_of(notes)) is None:
        raise Breach(f"Too few readings came in {subject.limits.listen_s:g} s")
    limits, usual_hz = subject.limits, subject.driver.usual_rate_hz
    rate: Measure | CannotTest = CannotTest("its rate depends on the person")
    if usual_hz:
        margin_hz = usual_hz * limits.most_rate_error_percent / 100
        rate = Measure(figures.rate_hz, "Hz", usual_hz + margin_hz, usual_hz - margin_hz)
    return [
        rate,
        Measure(100 * figures.lost_share, "%", limits.most_loss_percent),
        Measure(1000 * figures.jitter_s, "ms", limits.most_jitter_ms),
        Measure(1000 * float(np.percentile(ages_s, LATENCY_PERCENTILE)), "ms", limits.most_latency_ms),
    ]


def recovery(subject: Subject) -> list[Measure | CannotTest]:
    """From the power's return until the device works."""
    with subject.unplugged():
        time.sleep(0 if subject.setup.simulated else OFF_S)
    began_s = time.monotonic()
    subject.open_when_back()
    return [Measure(time.monotonic() - began_s, "s", subject.limits.most_recovery_s)]


LIMITS: dict[tuple[str, ...], Callable[[Subject], Sequence[Measure | CannotTest]]] = {
    ("rate", "loss", "jitter", "latency"): stream,
    ("recovery time",): recovery,
}


def _listen(subject: Subject) -> tuple[list[Note], list[float]]:
    """Also how old each chunk's first reading is when it is handed out. A device's own fixed delay cannot be seen."""
    notes, ages_s, sound_s, lost = [], [], 0.0, 0
    with subject.driver as driver, subject.in_use():
        read_until(driver, any)
        driver.drop_stale()
        ends_s = time.monotonic() + subject.limits.listen_s
        while time.monotonic() < ends_s:
            if (chunk := driver.read(READ_S)) is None:
                continue
            lost += chunk.lost
            if isinstance(chunk.sample, Audio):
                sound_s += (len(chunk) + chunk.lost) / chunk.sample.rate_hz
            if len(chunk):
                ages_s.append(time.monotonic() - chunk.station_time_s[0])
                notes.append(note_of(chunk, sound_s)._replace(lost=lost))
                lost = 0
    return notes, ages_s
