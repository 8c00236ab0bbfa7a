import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers.r503.packets import Kind, Packet, PacketReader, decode_image

HEAD = "EF01FFFFFFFF"


@pytest.mark.parametrize(
    ("kind", "payload", "wire"),
    [
        # From a real module's log.
        (Kind.COMMAND, "0F", "01 0003 0F 0013"),
        (Kind.REPLY, "00 000C 2EC8 0064 0003 FFFFFFFF 0002 0006", "07 0013 00000C2EC800640003FFFFFFFF00020006 0587"),
        (Kind.COMMAND, "01", "01 0003 01 0005"),
        (Kind.REPLY, "00", "07 0003 00 000A"),
        (Kind.COMMAND, "02 01", "01 0004 0201 0008"),
        (Kind.COMMAND, "04 01 0001 0010", "01 0008 040100010010 001F"),
        (Kind.REPLY, "00 0001 0050", "07 0007 0000010050 005F"),
        (Kind.COMMAND, "1D", "01 0003 1D 0021"),
        (Kind.REPLY, "00 0001", "07 0005 000001 000D"),
        # Derived from the layout.
        (Kind.COMMAND, "13 00000000", "01 0007 1300000000 001B"),
        (Kind.REPLY, "02", "07 0003 02 000C"),
        (Kind.COMMAND, "0A", "01 0003 0A 000E"),
    ],
)
def test_vectors(kind, payload, wire):
    packet, wire = Packet(kind, bytes.fromhex(payload)), bytes.fromhex(HEAD + wire)
    assert packet.encode() == wire
    assert PacketReader().feed(b"\x55" + wire) == [packet]


@given(st.binary(max_size=40), st.lists(st.binary(min_size=1, max_size=256), max_size=4), st.integers(1, 300))
def test_packets_are_found_after_noise_in_any_pieces(noise, payloads, piece):
    packets, reader = [Packet(Kind.DATA, payload) for payload in payloads], PacketReader()
    stream = noise + b"".join(packet.encode() for packet in packets)
    assert [found for at in range(0, len(stream), piece) for found in reader.feed(stream[at : at + piece])] == packets


@given(st.integers(0, 138), st.integers(1, 255))
def test_a_damaged_packet_costs_only_itself(at, flip):
    packet = Packet(Kind.DATA, bytes(range(128)))
    damaged = bytearray(packet.encode())
    damaged[at] ^= flip
    assert PacketReader().feed(bytes(damaged) + 2 * packet.encode()) == [packet, packet]


def test_the_count_of_bytes_tells_the_size():
    small, large = decode_image(b"\xf3" * 18_432), decode_image(b"\xf3" * 36_864)
    assert (small.pixels.shape, large.pixels.shape) == ((192, 192), (288, 256))
    assert small.pixels[0, :2].tolist() == [255, 51]
    assert decode_image(bytes(18_432 - 128)) is None
