import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.core.errors import DeviceError, Fault
from biostation.drivers.gazepoint.messages import LONGEST_LINE_BYTES, Message, MessageReader
from biostation.drivers.gazepoint.stream import GazeStream

# From a real GP3's traffic, logged in esdalmaijer/PyOpenGaze.
REAL_RECORD = (
    b'<REC CNT="43333" TIME="712.77087" TIME_TICK="1155508731205" FPOGX="0.56816" FPOGY="0.39911" FPOGS="712.65570" '
    b'FPOGD="0.11517" FPOGID="927" FPOGV="1" LPOGX="0.57369" LPOGY="0.41612" LPOGV="1" RPOGX="0.59129" '
    b'RPOGY="0.43364" RPOGV="1" BPOGX="0.58249" BPOGY="0.42488" BPOGV="1" LPCX="0.26159" LPCY="0.46292" '
    b'LPD="15.62251" LPS="1.04923" LPV="1" RPCX="0.65861" RPCY="0.44115" RPD="18.38220" RPS="1.05784" RPV="1" '
    b'LEYEX="-0.17772" LEYEY="0.01077" LEYEZ="2.73629" LPUPILD="0.00469" LPUPILV="0" REYEX="0.02872" '
    b'REYEY="0.00517" REYEZ="0.64924" RPUPILD="0.00469" RPUPILV="1" CX="-0.56823" CY="0.59500" CS="0" '
    b'USER="STOP=1493309458542" />\r\n'
)
OTHER_LINES = {
    b'<ACK ID="CALIBRATE_RESET" PTS="5" />\r\n': Message("ACK", {"ID": "CALIBRATE_RESET", "PTS": "5"}),
    b'<CAL ID="CALIB_START_PT" PT="2" CALX="0.8500" CALY="0.1500" />\r\n': Message(
        "CAL", {"ID": "CALIB_START_PT", "PT": "2", "CALX": "0.8500", "CALY": "0.1500"}
    ),
    b'<ACK ID="PRODUCT_ID" VALUE="GP3" BUS="USB2" RATE="60" />\r\n': Message(
        "ACK", {"ID": "PRODUCT_ID", "VALUE": "GP3", "BUS": "USB2", "RATE": "60"}
    ),
}
TRAFFIC = b"\r\n".join([*OTHER_LINES, REAL_RECORD])


def record(number, time_s, **values):
    usual = {"CNT": number, "TIME": time_s, "BPOGX": 0.5, "BPOGY": 0.5, "BPOGV": 1}
    return Message("REC", {name: str(value) for name, value in {**usual, **values}.items()})


def decoded(messages):
    (chunk,) = GazeStream((1920, 1080)).feed(messages, 100.0)
    return chunk


@pytest.mark.parametrize(("line", "message"), OTHER_LINES.items())
def test_lines_both_ways(line, message):
    assert MessageReader().feed(line) == [message] and message.encode() == line


def test_a_real_record_among_other_news():
    messages = MessageReader().feed(TRAFFIC)
    assert messages[-1].values["USER"] == "STOP=1493309458542"
    trace = decoded(messages).sample
    assert trace.time_s.tolist() == [712.77087]
    np.testing.assert_allclose(trace.position_px, [[1118.4, 458.9]], atol=0.05)


def test_a_saccade_is_kept_though_the_fixation_is_invalid():
    chunk = decoded([record(43360, 1, FPOGV=0, BPOGX=0.75212, BPOGY=0.37757)])
    np.testing.assert_allclose(chunk.sample.position_px, [[1444.07, 407.78]], atol=0.01)


@given(st.lists(st.integers(0, len(TRAFFIC))))
def test_data_may_be_split_anywhere(cuts):
    reader, cuts = MessageReader(), sorted(cuts)
    pieces = [TRAFFIC[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert [message for piece in pieces for message in reader.feed(piece)] == MessageReader().feed(TRAFFIC)


@given(st.binary(max_size=200))
def test_noise_does_not_hide_the_next_line(noise):
    assert MessageReader().feed(noise + b"\r\n" + REAL_RECORD)[-1].values["CNT"] == "43333"


@given(st.lists(st.tuples(st.integers(), st.floats(), st.floats()), max_size=20))
def test_any_numbers_give_finite_gaze_in_order(rows):
    for chunk in GazeStream((1920, 1080)).feed([record(number, time_s, BPOGX=x) for number, time_s, x in rows], 0):
        assert np.isfinite(chunk.sample.position_px).all() and (np.diff(chunk.sample.time_s) > 0).all()


def test_an_endless_line_is_refused():
    reader = MessageReader()
    reader.feed(b"x" * LONGEST_LINE_BYTES)
    with pytest.raises(DeviceError) as raised:
        reader.feed(b"x")
    assert raised.value.fault is Fault.PROTOCOL


def test_an_invalid_record_is_a_gap_and_a_damaged_or_missing_one_is_a_loss():
    chunk = decoded([record(1, 1), record(2, 2, BPOGV=0), record(3, "?"), record(5, 5)])
    assert (chunk.sample.time_s.tolist(), chunk.lost) == ([1, 5], 2)


def test_a_pause_before_a_restart_of_time_is_kept():
    stream = GazeStream((1920, 1080))
    stream.feed([record(500, 712)], 100.0)
    (chunk,) = stream.feed([record(1, 0)], 112.0)
    assert (chunk.sample.time_s.tolist(), chunk.lost) == ([724], 0)
    assert chunk.station_time_s[0] == pytest.approx(112)
