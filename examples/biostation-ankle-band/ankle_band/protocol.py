"""A hundred times a second the band sends a marker, a count, three accelerations and a CRC-16."""

import struct
from binascii import crc_hqx

MARKER = b"\xab\x1e"
BODY = struct.Struct("<2sH3h")
FRAME_BYTES = BODY.size + 2
COUNT_WRAP = 2**16
COUNTS_PER_G = 4096
RATE_HZ = 100


def encode(count: int, x: int, y: int, z: int) -> bytes:
    body = BODY.pack(MARKER, count % COUNT_WRAP, x, y, z)
    return body + crc_hqx(body, 0xFFFF).to_bytes(2)


def measure(candidate: bytes) -> int | None:
    """The length of the frame that starts here: 0 if it is damaged, None until all of it has come."""
    if len(candidate) < FRAME_BYTES:
        return None
    return FRAME_BYTES if crc_hqx(candidate, 0xFFFF) == 0 else 0


def decode(frame: bytes) -> tuple[int, ...]:
    """The count, then x, y and z."""
    return BODY.unpack_from(frame)[1:]
