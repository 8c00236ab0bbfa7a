"""A link that loses, repeats, swaps and damages packets."""

import random

from biostation.core.settings.simulator import FaultKind
from biostation.simulators.faults import Faults, size_of

CORRUPTED_SHARE = 0.25  # of a packet


class BadLink:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._overtaken: list[bytes] = []

    def carry(self, packet: bytes, faults: Faults) -> list[bytes]:
        """What arrives now that this packet has been sent."""
        if not packet or not (faults or self._overtaken):
            return [packet]
        if self._strikes(FaultKind.DROP, faults):
            return []
        if self._strikes(FaultKind.CORRUPT, faults):
            packet = self._corrupted(packet)
        copies = [packet] * (2 if self._strikes(FaultKind.DUPLICATE, faults) else 1)
        late, self._overtaken = self._overtaken, []
        if not late and self._strikes(FaultKind.REORDER, faults):
            self._overtaken = copies
            return []
        return copies + late

    def _strikes(self, kind: FaultKind, faults: Faults) -> bool:
        return kind in faults and self._random.random() < size_of(kind, faults)

    def _corrupted(self, packet: bytes) -> bytes:
        noise = self._random.randbytes(max(1, int(CORRUPTED_SHARE * len(packet))))
        start = self._random.randint(0, len(packet) - len(noise))
        return packet[:start] + noise + packet[start + len(noise) :]
