"""A closed unit that keeps its own templates in numbered slots, and only says yes or no."""

from abc import abstractmethod
from collections.abc import Callable

from biostation.core.samples import UnitAnswer
from biostation.drivers.driver import Driver

QUESTION_NOTE = "question"  # such as "verify 3", by which a replay knows what to ask


class SlotUnit(Driver):
    """Slots count from 1 to `capacity`; any other is an InputError. The three operations need the driver open.

    `on_ready` is called once, when the finger should be placed. No finger, or an unreadable one, is TryAgain.
    """

    @property
    @abstractmethod
    def unit(self) -> str:
        """Which unit this is. It never changes, and is known without opening."""

    @property
    @abstractmethod
    def capacity(self) -> int:
        """How many slots it has."""

    @abstractmethod
    def enrol(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        """Store a finger in an empty slot. An occupied one is a DeviceError and stays as it is."""

    @abstractmethod
    def verify(self, slot: int, on_ready: Callable[[], None]) -> UnitAnswer:
        """Compare a finger with this slot alone. An empty slot is a DeviceError: it says nothing about the person."""

    @abstractmethod
    def delete(self, slot: int) -> None:
        """Returns only once the slot is empty, which it may have been already."""
