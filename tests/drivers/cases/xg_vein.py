from biostation.core.samples import UnitAnswer
from tests.drivers.contract import Case


def check(_, samples):
    """A finger that nobody asked for is a touch, and never a match."""
    assert [(answer.unit, answer.slot, answer.matched) for answer in samples] == [("simulated", 0, False)]


CASE = Case(lambda: UnitAnswer("", 7, True), check, lambda _: True, packets_to_drop=None)
