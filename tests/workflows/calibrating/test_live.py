"""The paths that a simulated engineer does not take: a running service, a person at a real device, a recording."""

import math
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest

from benchmarks.calibration.planted import Unattended
from biostation.calibration.sensors import gaze
from biostation.calibration.sensors.pen import WANTED_STROKES, PenProcedure
from biostation.calibration.sensors.procedure import Source
from biostation.core.errors import InputError
from biostation.core.samples import Audio
from biostation.drivers import make_driver
from biostation.drivers.corrections.series import MicrophoneCorrection
from biostation.drivers.tap import Facts
from biostation.edge.modalities import TRAITS
from biostation.edge.station.desk_lock import desk_held
from biostation.edge.station.lender import Lender
from biostation.edge.station.supervision import SupervisedDesk
from biostation.simulators import props
from biostation.simulators.mr100 import Mr100Simulator
from biostation.simulators.neo.pen import NeoPenSimulator
from biostation.simulators.people.voice import voice
from biostation.simulators.recordings import Recorder
from biostation.workflows.calibrating import calibrate_all, calibrate_from_files, roll_back
from biostation.workflows.calibrating.benches import RealBench, played
from biostation.workflows.chores import Chore, doing
from biostation.workflows.devices import opened, setup_of
from tests.running_station import wait_for

EYES = '[devices.eyes]\ndriver = "gazepoint"\n[devices.eyes.simulator]\nserial = "{}"\nflaws.offset_px = [60, 0]\n'


def dots():
    return props.followed(gaze.DOTS, gaze.DOT_S, np.random.default_rng(0))


def test_a_unit_without_a_serial_number_or_label_is_refused(tmp_path):
    with Mr100Simulator() as unit:
        (tmp_path / "station.toml").write_text(f'[devices.hip]\ndriver = "mr100"\nport = "{unit.settings["port"]}"\n')
        [outcome] = calibrate_all(tmp_path, Unattended())
    assert "label" in outcome.error.remedy


def test_a_recording_calibrates_its_own_unit_from_the_raw_stream(tmp_path):
    (tmp_path / "station.toml").write_text(EYES.format("A"))
    list(calibrate_all(tmp_path, Unattended()))
    source = Source("", tmp_path / "dots.mcap")
    with opened(tmp_path, "eyes", "a test") as device, Recorder(source.path, {"eyes": ("gazepoint", device.driver)}):
        list(played(device.driver, device.simulator, dots()))

    outcome = calibrate_from_files(tmp_path, "eyes", gaze.GazeProcedure(), [source])
    assert outcome.applied
    assert outcome.calibration.correction.affine[0][2] == pytest.approx(-60, abs=10)

    (tmp_path / "station.toml").write_text(EYES.format("B"))
    with pytest.raises(InputError, match="does not hold the unit B"):
        calibrate_from_files(tmp_path, "eyes", gaze.GazeProcedure(), [source])


def test_a_running_service_takes_up_a_calibration_and_its_rollback(tmp_path):
    (tmp_path / "station.toml").write_text(EYES.format("A"))
    desk = SupervisedDesk({"eyes": setup_of(tmp_path, "eyes")})
    lender = Lender(tmp_path, desk, partial(setup_of, tmp_path))

    def correction_in_the_service():
        wait_for(lambda: desk.health()["eyes"].state == "ready")
        tap = desk.open("eyes").tapped
        return wait_for(lambda: [event for event in tap() if isinstance(event, Facts)])[0].correction

    with ExitStack() as service:
        service.enter_context(desk_held(tmp_path, "the service"))
        lender.settle()
        service.enter_context(desk)
        service.enter_context(doing([Chore("lending", 0.02, partial(lender.round, lambda chore: chore()))]))
        assert correction_in_the_service() is None
        list(calibrate_all(tmp_path, Unattended()))
        assert "affine" in correction_in_the_service()
        roll_back(tmp_path, "eyes")
        assert correction_in_the_service() is None


def test_a_person_is_prompted_and_watched(tmp_path):
    class Person:
        def __init__(self):
            self.heard = []

        def ask(self, step):
            self.heard.append(step.prompt)

        def tell(self, hint):
            self.heard.append(hint)

    with NeoPenSimulator(speed=math.inf) as pen, make_driver("neo-pen", pen.settings) as driver:
        forget = driver.drop_stale  # the person begins once the step has

        def forget_and_draw():
            forget()
            pen.present(props.swelling_lines(WANTED_STROKES + 1, np.random.default_rng(0)))

        driver.drop_stale = forget_and_draw
        fit = PenProcedure().live(RealBench(driver, person := Person()))
    assert fit.correction.span == pytest.approx(0.89, abs=0.02)
    assert person.heard[0].startswith("Draw slow lines")


def test_a_microphones_true_rate_reaches_the_matcher():
    endpointer = TRAITS["voice"].endpointer()
    spoken = voice(0, 0)
    endpointer.feed(MicrophoneCorrection(gain_db=0, clock_rate=1.004).apply(Audio(spoken.waveform, 16_000)))
    assert endpointer.sample().rate_hz == 16_064
