"""The vault's half of a verification: the decision and its storing, wherever the vault is."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from biostation.core.config import Activity, Config
from biostation.core.errors import InputError
from biostation.edge.modalities import TRAITS
from biostation.edge.vault import Purpose, Standing, StoredTemplate
from biostation.edge.verifier.decision import Decision, Reason, Status, TraitResult
from biostation.edge.verifier.home import Home
from biostation.edge.verifier.models import ModelStore
from biostation.edge.verifier.policy import Claim, Hearing, decide
from biostation.edge.verifier.probe import Probe
from biostation.edge.verifier.register import LOOKS, Brief, ClientChanged, Glance, Summons, Testimony
from biostation.edge.verifier.renewal import renewed_templates
from biostation.edge.verifier.rules import ClientRule
from biostation.edge.verifier.scoring import Heard, Scorer
from biostation.edge.verifier.shadow import gather, in_shadow, left_to_staff

MOST_REMOTE_DECISIONS_A_DAY = 30  # for one client. No unlocking lifts it, so a stolen station gathers few scores
MORE_MAY_HELP = (Reason.NO_MATCH, Reason.TOO_LITTLE_EVIDENCE, Reason.UNSUPPORTED_TARGET)


@dataclass
class Minutes:
    """All that a trial remembers, so that another process can carry it on. They hold no features."""

    template_ids: frozenset[str]
    heard: dict[str, Heard] = field(default_factory=dict)
    looks: int = 0  # at which the evidence was held against a threshold
    charged: bool = False  # it has been counted as a failure


def is_locked_out(standing: Standing, config: Config) -> bool:
    return standing.failures >= config.sessions.lockout_failures


class VaultTrial:
    def __init__(
        self,
        home: Home,
        models: ModelStore,
        summons: Summons,
        minutes: Minutes | None = None,
        *,
        scores: bool = True,
        bar: tuple[str, Activity] | None = None,
    ) -> None:
        """Without `scores` it can only give its brief, and reads no template.

        `bar` is an activity of our own. It may be far weaker than the bank's, so passing it forgives no failure.
        """
        self._config, self._vault, self._models, self._summons = home.config, home.vault, models, summons
        self._client = summons.client
        self._snapshot = self._vault.snapshot(self._client, arrays=scores)
        self._templates, standing = self._snapshot.templates, self._snapshot.standing
        self._scorer, self._rule = Scorer(home, models, self._templates), ClientRule(home, self._client)
        self._own_bar = bar is not None
        self.minutes = minutes or Minutes(frozenset(self._snapshot.template_ids))
        self._standing = replace(standing, failures=max(standing.failures - self.minutes.charged, 0))
        at_desk = {trait for trait, _ in summons.sensors if summons.at_desk}
        # A client who was moved to the centre has left their slot in a closed unit behind.
        usable = (each for each in self._templates if self._snapshot.slots or not self._scorer.of_a_unit(each.model_id))
        self._expected = at_desk & {template.trait for template in usable}
        self.claim = self._claim(bar)

    @cached_property
    def brief(self) -> Brief:
        held = self._scorer.held(self._summons.sensors)
        shadow = in_shadow(self._config, self.claim, [each for each in held if each.trait in self._expected])
        gathering = shadow and Purpose.CALIBRATION in self._snapshot.purposes
        return Brief(self.claim, held, self._standing, self._snapshot.slots, shadow, gathering)

    def weigh(self, news: Sequence[Testimony]) -> Decision:
        """What the evidence alone decides. Nothing is stored or charged, so it must never reach a caller."""
        self._hear(news)
        return decide(self.claim, self._hearings(), self._rule.fitted)

    def look(self, news: Sequence[Testimony]) -> Glance:
        decision = self._decide(news)
        if decision.counts_as_failure and not self.minutes.charged:
            with self._vault.transaction():
                self._require_same_client()
                standing = self._vault.standing(self._client)
                self._vault.set_standing(self._client, replace(standing, failures=standing.failures + 1))
            self.minutes.charged = True
        scored = frozenset(result.trait for result in decision.traits if result.status is Status.SCORED)
        weighed = any(each.trait in scored for each in news) and self.could_suffice(decision)
        self.minutes.looks += weighed
        hopeless = weighed and (decision.evidence or 0) < -(decision.threshold or 0)
        return Glance(scored, decision.reason in MORE_MAY_HELP and not hopeless and self.minutes.looks < LOOKS)

    def conclude(self, news: Sequence[Testimony], renewals: Sequence[Probe] = ()) -> Decision:
        """Decide and store in one transaction, so that of two callers with one sample the second meets a replay."""
        self._hear(news)
        with self._vault.transaction():
            self._require_same_client()
            decision = self._decide([])
            renewed = self._renewed(renewals) if decision.accepted and renewals else []  # before they count as replays
            where = {"station": self._summons.station} if self._summons.station else {}
            self._vault.record_decision(self._client, asdict(decision) | where, self._digests())
            if self._summons.at_desk:
                self._update_standing(decision)
            if decision.accepted and not self._own_bar:
                self._rule.learn(decision)
            for template in renewed:
                store = self._vault.adapt if template.adapted else self._vault.add_template
                store(self._client, template, reason="strong acceptance")
            if self.brief.gathering and decision.reason is Reason.SHADOW:
                probes = [each for each in news if isinstance(each, Probe)]
                gather(self._vault, self._models, self._client, probes, decision.time)
        return decision

    def _decide(self, news: Sequence[Testimony]) -> Decision:
        decision = self.weigh(news)
        return left_to_staff(decision) if self.brief.shadow else decision

    def _renewed(self, renewals: Sequence[Probe]) -> list[StoredTemplate]:
        anchored = [
            replace(each, result=replace(each.result, score=self.minutes.heard[each.result.trait].enrolled_score))
            for each in self._hearings()
        ]
        return list(renewed_templates(self._models, self.claim, renewals, anchored, self._templates))

    def _claim(self, bar: tuple[str, Activity] | None) -> Claim:
        name = self._summons.activity or self._config.default_activity
        name, activity = bar or (name, self._config.activity(name))
        locked_out = self._summons.at_desk and is_locked_out(self._standing, self._config)
        locked_out |= bool(self._summons.station) and self._snapshot.decisions_today >= MOST_REMOTE_DECISIONS_A_DAY
        claim = Claim(self._client, name, activity, self._config.fusion, not self._vault.live, locked_out)
        return replace(claim, activity=self._each_look(activity), may_retry=False) if self._summons.adaptive else claim

    def _each_look(self, activity: Activity) -> Activity:
        """After a failure it takes one trait more, if the client has one. Broken devices count: the bar never drops."""
        sources = {TRAITS[trait].source for trait in self._expected}
        needed = activity.sources + (self._standing.failures > 0 and len(sources) > activity.sources)
        return Activity.model_construct(target_fmr=activity.target_fmr / LOOKS, sources=needed)

    def could_suffice(self, decision: Decision) -> bool:
        """Were these traits held against a threshold? It does not depend on their scores."""
        sources = {TRAITS[result.trait].source for result in decision.traits if result.status is Status.SCORED}
        return len(sources) >= self.claim.activity.sources and decision.reason is not Reason.UNSUPPORTED_TARGET

    def _hear(self, news: Sequence[Testimony]) -> None:
        """Nothing is scored for a client who is locked out, so that nothing can be learnt by trying on."""
        for each in () if self.claim.locked_out else news:
            if each.trait in self.minutes.heard:
                raise InputError(f"{each.trait} is given more than once", "Verify with one sample of each trait.")
            if isinstance(each, Probe):
                self.minutes.heard[each.trait] = self._scorer.hear(each)
            elif each.status is Status.SCORED:
                raise InputError(f"{each.trait} came with a score instead of features", "Only the vault's side scores.")
            else:
                self.minutes.heard[each.trait] = Heard(each)

    def _digests(self) -> dict[bytes, str]:
        return {digest: trait for trait, heard in self.minutes.heard.items() for digest in heard.digests}

    def _hearings(self) -> list[Hearing]:
        results, digests = {trait: heard.result for trait, heard in self.minutes.heard.items()}, self._digests()
        for trait in map(digests.__getitem__, self._vault.seen_before(self._client, digests)):
            note = "This sample repeats an enrolled or earlier one."
            results[trait] = replace(results[trait], status=Status.REPLAY, note=note)
        unscored = self._expected - {trait for trait, result in results.items() if result.status is Status.SCORED}
        return [self._hearing(result, unscored) for result in results.values()]

    def _hearing(self, result: TraitResult, unscored: set[str]) -> Hearing:
        """The traits of one source count only together, so that unplugging the depth camera lets no photograph in."""
        if result.status is not Status.SCORED or result.model_id is None:
            return Hearing(result)
        if missing := [trait for trait in unscored if TRAITS[trait].source == TRAITS[result.trait].source]:
            note = f"It counts only with {missing[0]}."
            return Hearing(TraitResult(result.trait, Status.SET_ASIDE, result.origin, note))
        return Hearing(
            result, self._scorer.calibrations(result.model_id, self.minutes.heard[result.trait].device_model)
        )

    def _require_same_client(self) -> None:
        if not self.minutes.template_ids <= self._vault.template_ids(self._client):
            raise ClientChanged(f"{self._client!r} was erased or enrolled afresh meanwhile", "Start again.")

    def _update_standing(self, decision: Decision) -> None:
        charge = decision.counts_as_failure and not self.minutes.charged
        failures = 0 if decision and not self._own_bar else self._vault.standing(self._client).failures + charge
        poor_traits = [result.trait for result in decision.traits if result.status is Status.UNUSABLE]
        self._vault.set_standing(self._client, Standing(failures, poor_traits))
