import math

import numpy as np

from biostation.core.samples import PenTrace
from biostation.drivers.links.bluetooth import BluetoothLink, BluetoothSettings
from biostation.drivers.neo import messages
from biostation.drivers.neo.frames import FrameReader
from biostation.simulators.neo.pen import NeoPenSimulator
from tests.drivers.neo import vectors

ONE_DOT = PenTrace(np.zeros(1), np.zeros((1, 2)), None, np.zeros(1, int))


def test_it_speaks_the_published_bytes_and_writes_only_when_asked():
    def heard(request=None):
        if request:
            link.send(messages.LONG_UUIDS.write, request.encode())
        else:
            pen.present(ONE_DOT)
            assert pen.wait()
        return b"".join(link.receive())

    def unstamped(data, at):
        (frame,) = FrameReader().feed(data)
        return frame._replace(payload=frame.payload[:at] + frame.payload[at + 8 :])

    with NeoPenSimulator(math.inf) as pen, BluetoothLink(BluetoothSettings(**pen.settings)) as link:
        link.subscribe(messages.LONG_UUIDS.notify)
        assert heard(messages.VERSION_REQUEST) == vectors.VERSION
        assert unstamped(heard(messages.STATUS_REQUEST), 3) == unstamped(vectors.STATUS, 3)
        assert heard() == b""
        heard(messages.LIVE_DATA_REQUEST)
        down, page, dot, up = FrameReader().feed(heard())

    expected = FrameReader().feed(vectors.DOWN + vectors.PAGE + vectors.DOT + vectors.UP)
    for frame, vector, first_fixed in zip((down, page, dot, up), expected, (9, 1, 10, 9), strict=True):
        assert (frame.command, frame.payload[first_fixed:]) == (vector.command, vector.payload[first_fixed:])
