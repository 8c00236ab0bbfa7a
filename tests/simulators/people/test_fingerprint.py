import numpy as np

from biostation.simulators.people.fingerprint import fingerprint


def test_a_touch_is_the_same_each_time_and_unlike_any_other():
    touch = fingerprint(3, 1)
    assert (touch.pixels.shape, touch.pixels.dtype, touch.dpi) == ((288, 256), np.uint8, 500)
    assert np.array_equal(touch.pixels, fingerprint(3, 1).pixels)
    assert len({fingerprint(person, attempt).pixels.tobytes() for person in range(3) for attempt in range(3)}) == 9
