"""Which traits to ask for, in what order, and which of them at once.

Nothing here sees a score. That is what keeps a session's false match rate within the sum of its looks'.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from biostation.drivers import Driver
from biostation.drivers.slot_unit import SlotUnit
from biostation.edge.fusion.calibration import Calibration
from biostation.edge.fusion.evidence import Panel, Witness
from biostation.edge.modalities import TRAITS
from biostation.edge.station.health import DeviceState
from biostation.edge.verifier.policy import Claim
from biostation.edge.verifier.register import Brief

ERROR_WORTH_A_SECOND = 0.001  # when ordering traits: how much error rate is traded for less waiting

WHOLE_PERSON = frozenset({"hand", "eyes", "mouth"})
OCCUPIES = {
    "voice": frozenset({"mouth"}),
    "face": frozenset({"eyes"}),
    "face3d": frozenset({"eyes", "mouth"}),
    "gaze": frozenset({"eyes", "mouth"}),
    "vein": frozenset({"hand"}),
    "fingerprint": frozenset({"hand"}),
}


@dataclass(frozen=True)
class Option:
    trait: str
    device: str
    state: DeviceState
    calibration: Calibration


@dataclass(frozen=True)
class Source:
    """Traits that are taken together or not at all, so that a face never counts without its depth check."""

    name: str
    options: tuple[Option, ...]

    @property
    def usable(self) -> bool:
        return all(option.state.usable for option in self.options)

    @property
    def occupies(self) -> frozenset[str]:
        return frozenset().union(*(OCCUPIES.get(option.trait, WHOLE_PERSON) for option in self.options))


def sources_of(brief: Brief, drivers: Mapping[str, Driver], states: Mapping[str, DeviceState]) -> list[Source]:
    """All that this client could give at this desk if every device worked, the best first."""
    by_source: dict[str, list[Option]] = {}
    for trait in dict.fromkeys(held.trait for held in brief.held):
        if option := _best_option(brief, trait, drivers, states):
            by_source.setdefault(TRAITS[trait].source, []).append(option)

    def cost(option: Option) -> tuple[bool, bool, float]:
        effort = ERROR_WORTH_A_SECOND * TRAITS[option.trait].deadline_s
        went_badly = option.trait in brief.standing.poor_traits
        return went_badly, option.state is DeviceState.ASLEEP, option.calibration.equal_error_rate + effort

    sources = [Source(name, tuple(options)) for name, options in by_source.items()]
    return sorted(sources, key=lambda source: max(map(cost, source.options)))


def suffice(sources: Iterable[Source], claim: Claim) -> bool:
    """Could these meet the claim's bar, if all went well?"""
    witnesses = tuple(Witness(source.name, option.calibration) for source in sources for option in source.options)
    panel = Panel(witnesses, claim.fusion)
    return panel.sources >= claim.activity.sources and panel.supports(claim.activity.target_fmr)


def next_together(heard: Sequence[Source], waiting: Sequence[Source], claim: Claim) -> list[Source]:
    """The next sources to ask for at once: the best one, and those also needed that the person can give beside it."""
    needed = next((n for n in range(1, len(waiting) + 1) if suffice([*heard, *waiting[:n]], claim)), 0)
    together: list[Source] = []
    for source in waiting[:needed]:
        if not any(source.occupies & other.occupies for other in together):
            together.append(source)
    return together


def _best_option(
    brief: Brief, trait: str, drivers: Mapping[str, Driver], states: Mapping[str, DeviceState]
) -> Option | None:
    """A working device before a broken one, and then the kind that the client enrolled with."""
    ranked = []
    for device, driver in drivers.items():
        for held in brief.held:
            suits = driver.trait == held.trait == trait and held.of_a_unit == isinstance(driver, SlotUnit)
            if suits and (calibration := held.calibrations.get(driver.device_model)):
                rank = not states[device].usable, driver.device_model != held.device_model
                ranked.append((rank, Option(trait, device, states[device], calibration)))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
