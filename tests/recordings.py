"""Recordings of simulated devices."""

import importlib
import math

import numpy as np

from biostation.drivers import make_driver
from biostation.drivers.chunk import joined, series_length
from biostation.simulators import SIMULATORS
from biostation.simulators.recordings import Recorder
from tests.drivers.contract import play


def record(path, name, **options):
    """Records the driver's contract case, and returns the chunks that were read meanwhile."""
    case = importlib.import_module(f"tests.drivers.cases.{name.replace('-', '_')}").CASE
    with SIMULATORS[name](speed=math.inf) as simulator:
        driver = make_driver(name, simulator.settings)
        with Recorder(path, {name: (name, driver)}, **options), driver:
            return play(simulator, driver, case.recording())


def assert_same(chunks, others):
    """Bit for bit, however the readings are cut into chunks."""
    assert any(map(len, chunks))
    np.testing.assert_equal(_content(chunks), _content(others))


def _content(chunks):
    samples = [chunk.sample for chunk in chunks if len(chunk)]
    whole = samples if series_length(samples[0]) is None else [joined(samples)]
    return [vars(sample) for sample in whole], np.concatenate([chunk.station_time_s for chunk in chunks])
