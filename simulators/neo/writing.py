"""A recorded signature as the events that a pen sends while it writes it into a box."""

import struct
from collections.abc import Callable, Iterator
from enum import Flag, auto
from typing import Any

import numpy as np

from biostation.core.errors import InputError
from biostation.core.samples import Floats, Integers, PenTrace
from biostation.drivers.neo.messages import DEFAULT_MAX_FORCE, DOT, MM_PER_UNIT, Event

BOX_MM = np.array([90.0, 35.0])
BOX_CORNER_MM = np.array([60.0, 200.0])  # the top left, from the page's top left
UPWARD_MM_PER_UNIT = np.array([MM_PER_UNIT, -MM_PER_UNIT])
SHORTEST_STEP_MS, LONGEST_STEP_MS = 2, 250
HEAVIEST_SHARE = 0.9  # of the pen's greatest force

PAGE = bytes.fromhex("1b0000 03 5b020000 01000000")  # owner 27, section 3, book 603, page 1
TILT_AND_TWIST = struct.pack("<BBH", 90, 45, 193)


class Quirk(Flag):
    """What real pens are known, or allowed for by their maker's code, to do."""

    NONE = 0
    SHORT_UUIDS = auto()
    SLOW_TO_WAKE = auto()  # misses the first request
    OLD_EVENTS = auto()  # without counts
    LONGER_PAYLOADS = auto()
    INVALID_CLOCK = auto()
    NO_DOWN = auto()
    NO_PAGE = auto()
    NO_UP = auto()
    UP_WITHOUT_DOTS = auto()
    UNREADABLE_DOTS = auto()  # every tenth
    HOVER = auto()


Writing = Iterator[tuple[int, Event, bytes]]
"""Milliseconds from the first touch, the event, and its payload without the count and the stamp."""


def write(trace: PenTrace, quirks: Quirk) -> Writing:
    pressure = np.ones(len(trace.time_s)) if trace.pressure is None else trace.pressure
    if not len(pressure) or not np.isfinite(np.column_stack([trace.time_s, trace.position, pressure])).all():
        raise InputError("The recording is empty or not finite", "Present another one.")
    force = pressure.clip(0) / (max(pressure.max(), 0) or 1) * HEAVIEST_SHARE * DEFAULT_MAX_FORCE
    points = np.column_stack([(trace.time_s - trace.time_s[0]) * 1000, force, _on_paper(trace.position)])
    strokes = np.split(points, np.flatnonzero(np.diff(trace.stroke)) + 1)
    return (event for stroke in strokes for event in _stroke(stroke, quirks))


def altered_dot(payload: bytes, change: Callable[[Any], Any]) -> bytes:
    """For a change to a PenTrace in millimetres."""
    step_ms, force, *place = DOT.unpack_from(payload)
    position_mm = (np.array([place[:2]]) + np.array(place[2:]) / 100) * UPWARD_MM_PER_UNIT
    dot = change(PenTrace(np.zeros(1), position_mm, np.array([force / DEFAULT_MAX_FORCE]), np.zeros(1, int)))
    x, y = np.rint(dot.position[0] / UPWARD_MM_PER_UNIT * 100).clip(0, 100 * 0xFFFF).astype(int).tolist()
    return _dot(step_ms, round(dot.pressure[0].clip(0, 1) * DEFAULT_MAX_FORCE), x, y)


def _dot(step_ms: int, force: int, x: int, y: int) -> bytes:
    return DOT.pack(step_ms, force, x // 100, y // 100, x % 100, y % 100) + TILT_AND_TWIST


def _on_paper(position: Floats) -> Floats:
    """In hundredths of an Ncode unit, with y growing down the page and the shape kept."""
    flipped = position * [1, -1]
    units_per_mm = (np.ptp(flipped, axis=0) / BOX_MM).max() or 1
    hundredths: Floats = ((flipped - flipped.min(axis=0)) / units_per_mm + BOX_CORNER_MM) / MM_PER_UNIT * 100
    return hundredths


def _dot_times_ms(recorded_ms: Floats) -> Integers:
    """The recording's own times, as far as a step of one byte can tell them."""
    times = np.rint(recorded_ms).astype(int)
    times = times[np.unique(times // SHORTEST_STEP_MS, return_index=True)[1]]
    long_steps = np.flatnonzero(np.diff(times) > LONGEST_STEP_MS)
    fillers = [np.arange(times[at], times[at + 1], LONGEST_STEP_MS) for at in long_steps]
    return np.unique(np.concatenate([times, *fillers]))


def _stroke(points: Floats, quirks: Quirk) -> Writing:
    times_ms = _dot_times_ms(points[:, 0])
    values = [np.rint(np.interp(times_ms, points[:, 0], column)).astype(int).tolist() for column in points.T[1:]]
    last_ms = int(times_ms[0])
    if Quirk.HOVER in quirks:
        yield last_ms, Event.HOVER, struct.pack("<BHHBB", 8, 1, 1, 0, 0)
    if Quirk.UP_WITHOUT_DOTS in quirks:
        yield last_ms, Event.DOWN, b""
        yield last_ms, Event.UP, b""
    if Quirk.NO_DOWN not in quirks:
        yield last_ms, Event.DOWN, b""
    if Quirk.NO_PAGE not in quirks:
        yield last_ms, Event.PAGE, PAGE
    for index, (time_ms, force, x, y) in enumerate(zip(times_ms.tolist(), *values, strict=True)):
        step_ms, last_ms = time_ms - last_ms, time_ms
        if Quirk.UNREADABLE_DOTS in quirks and index % 10 == 5:
            yield time_ms, Event.UNREADABLE, struct.pack("<BH8x", step_ms, force)
        else:
            yield time_ms, Event.DOT, _dot(step_ms, force, x, y)
    if Quirk.NO_UP not in quirks:
        yield last_ms, Event.UP, b""
