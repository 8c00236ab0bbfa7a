import time

from biostation.edge.modalities import TRAITS
from biostation.edge.station.capture import capture
from biostation.simulators.people.pen_motion import pen_motion
from biostation.simulators.people.signature import signature
from biostation.workflows.simulated_desk import SimulatedDesk


def test_taking_up_a_recordings_grip_is_no_part_of_its_signature():
    """The pen lies at rest for a while first, in the last recording's posture."""
    with SimulatedDesk(["metawear-pen"]) as desk:
        pen, driver = desk.simulators["metawear-pen"], desk.open("metawear-pen")
        for attempt in range(3):
            signed = pen_motion(signature(attempt, 0), seed=attempt)

            def sign(signed=signed):
                time.sleep(0.3)
                pen.present(signed)

            captured = capture(driver, TRAITS["signature"], on_ready=sign)
            pen.wait()
            assert captured.time_s[-1] - captured.time_s[0] < signed.time_s[-1] - signed.time_s[0] + 0.6
