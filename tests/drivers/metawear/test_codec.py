"""The data messages and their values are from the tests of the maker's library."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers.metawear import messages
from biostation.drivers.metawear.stream import MotionStream

BMI160 = messages.SENSORS[0x03, 1], messages.SENSORS[0x13, 0]
BMI270 = messages.SENSORS[0x03, 4], messages.SENSORS[0x13, 1]

ACCELERATION = "62 B7 53 0D E9 FD 16 D0 4D 0E 57 02 8A FF A1 05 0A 01"
ACCELERATION_G = [(-4.539, 0.833, -0.131), (-2.995, 0.894, 0.146), (-0.029, 0.352, 0.065)]
ROTATION = "09 15 AD 26 08 DE 8A 1A 0D 26 65 E4 8D 20 AC 27 73 EC"
ROTATION_DPS = [(164.177, 301.860, -265.122), (207.134, 296.982, -215.457), (254.055, 309.634, -152.591)]


def hexes(commands):
    return ", ".join(command.hex(" ").upper() for command in commands)


@pytest.mark.parametrize(("sensors", "headers"), [(BMI160, ("03 1C", "13 07")), (BMI270, ("03 05", "13 05"))])
def test_packed_readings(sensors, headers):
    received = [bytes.fromhex(headers[0] + ACCELERATION), bytes.fromhex(headers[1] + ROTATION)]
    (chunk,) = MotionStream(*sensors).feed(received, 1)
    np.testing.assert_allclose(chunk.sample.acceleration_g, ACCELERATION_G, atol=0.001)
    np.testing.assert_allclose(chunk.sample.rotation_dps, ROTATION_DPS, atol=0.001)
    np.testing.assert_allclose(chunk.sample.time_s, [0, 0.01, 0.02])


@pytest.mark.parametrize("single", ["03 04 16 C4 94 A2 2A D0", "13 05 3E 43 FF 7F 00 80"])
def test_a_single_reading_is_never_taken_for_packed_ones(single):
    assert all(sensor.unpack(bytes.fromhex(single)) is None for sensor in messages.SENSORS.values())


def test_commands():
    assert hexes([messages.FAST_LINK, messages.READ_BATTERY]) == "11 09 06 00 06 00 00 00 58 02, 11 8C"
    assert hexes(messages.configure(*BMI160)) == "03 03 28 08, 13 03 28 01"
    assert hexes(messages.configure(*BMI270)) == "03 03 A8 02, 13 03 28 01"
    assert hexes(messages.start(*BMI160)) == "03 1C 01, 13 07 01, 03 02 01 00, 13 02 01 00, 03 01 01, 13 01 01"
    assert hexes(messages.start(*BMI270)) == "03 05 01, 13 05 01, 03 02 01 00, 13 02 01 00, 03 01 01, 13 01 01"
    assert hexes(messages.stop(*BMI160)) == "03 01 00, 13 01 00, 03 02 00 01, 13 02 00 01, 03 1C 00, 13 07 00"


def test_battery():
    assert messages.battery_percent(bytes.fromhex("11 8C 63 34 10")) == 99


@pytest.mark.parametrize("loser", BMI270)
def test_the_sensors_fall_back_in_step_after_a_late_start_and_a_loss(loser):
    received = [
        sensor.message(sensor.packed_register) + np.full(9, index, "<i2").tobytes()
        for index in range(40)
        for sensor in BMI270
        if not (sensor is BMI270[1] and index < 3) and not (sensor is loser and index in (10, 11))
    ]
    (chunk,) = MotionStream(*BMI270).feed(received, 1)
    indexes = np.column_stack([chunk.sample.acceleration_g[:, 0] * 4096, chunk.sample.rotation_dps[:, 0] * 32.8])
    np.testing.assert_allclose(indexes[[0, -1]], [[3, 3], [39, 39]])
    assert chunk.lost == 6


@given(st.lists(st.tuples(st.sampled_from([b"", b"\x03\x05", b"\x13\x05"]), st.binary(min_size=17, max_size=19))))
def test_nonsense_never_crashes(parts):
    for chunk in MotionStream(*BMI270).feed([header + body for header, body in parts], 1):
        assert chunk.sample.acceleration_g.shape == chunk.sample.rotation_dps.shape == (len(chunk), 3)
