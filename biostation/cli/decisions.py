"""A decision, for people to read."""

from typing import TYPE_CHECKING

from biostation.cli.output import number, print_table

if TYPE_CHECKING:
    from biostation.edge.verifier.decision import Decision


def print_decision(decision: "Decision") -> None:
    test = " (test home)" if decision.test else ""
    print(f"{decision.outcome.upper()} {decision.client}{test}: {decision.explanation}")
    if decision.traits:
        print_table(
            ("trait", "status", "score", "quality", "evidence", "note"),
            (
                (
                    result.trait,
                    result.status,
                    number(result.score, ".3f"),
                    number(result.quality, ".2f"),
                    number(result.evidence, "+.1f"),
                    result.note or "",
                )
                for result in decision.traits
            ),
        )
    if decision.evidence is not None:
        print(
            f"Fused evidence {decision.evidence:+.1f}, threshold {decision.threshold:+.1f}, "
            f"conflict {decision.conflict:.2f} "
            f"({decision.rule}; activity {decision.activity}, target FMR {decision.target_fmr:g})"
        )
