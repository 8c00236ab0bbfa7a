import pytest
from hypothesis import given
from hypothesis import strategies as st

from biostation.drivers.xg.packets import Command, Packet, PacketReader


@pytest.mark.parametrize(
    ("packet", "wire"),
    [
        (Packet(Command.CONNECT, b"00000000"), "BBAA00010008" + "30" * 8 + "00" * 8 + "EE02"),  # the maker's demo
        (Packet(Command.FINGER_PRESENT), "BBAA00100000" + "00" * 16 + "7501"),
        (Packet(0x20, bytes.fromhex("28 00000000 FE010000")), "BBAA00200009 2800000000FE010000" + "00" * 7 + "B502"),
    ],
)
def test_vectors(packet, wire):
    assert packet.encode() == bytes.fromhex(wire)
    assert PacketReader().feed(bytes.fromhex(wire)) == [Packet(packet.command, packet.data.ljust(16, b"\0"))]


@given(st.binary(max_size=60), st.binary(min_size=16, max_size=16), st.integers(1, 30))
def test_a_packet_is_found_after_noise_and_a_torn_packet_in_any_pieces(noise, data, piece):
    packet = Packet(Command.VERIFY, data)
    stream, reader = noise + packet.encode()[:9] + packet.encode(), PacketReader()
    assert [found for at in range(0, len(stream), piece) for found in reader.feed(stream[at : at + piece])] == [packet]


@given(st.integers(0, 23), st.integers(1, 255))
def test_a_damaged_packet_is_passed_over(at, flip):
    wire = bytearray(Packet(Command.VERIFY, b"\x01\x0c").encode())
    wire[at] ^= flip
    assert PacketReader().feed(bytes(wire)) == []
