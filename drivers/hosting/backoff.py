"""The pauses between tries."""

FIRST_PAUSE_S = 0.1
LONGEST_PAUSE_S = 1.5  # with the time to open, a device is back within 5 s of its return


class Backoff:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._pause_s = FIRST_PAUSE_S

    def next_pause_s(self) -> float:
        pause_s, self._pause_s = self._pause_s, min(2 * self._pause_s, LONGEST_PAUSE_S)
        return pause_s
