"""A diagnosis in the terminal. A device names itself, so its words are made printable and never read as markup."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from rich.live import Live
from rich.text import Text

from biostation.calibration.diagnosis.diagnosis import Diagnosis
from biostation.calibration.diagnosis.finding import Check, Finding, worst
from biostation.calibration.report import Verdict

SELF_EXPLAINING = (Check.PRESENCE, Check.PERMISSION, Check.BUSY_PORT, Check.RESPONSE, Check.PROTOCOL)
COLOURS = {Verdict.PASS: "green", Verdict.WARNING: "yellow", Verdict.FAIL: "bold red"}


def print_diagnosis(diagnosis: Diagnosis) -> None:
    print("\n".join(part.plain for part in (_subjects(diagnosis), *_raised(diagnosis), _counts(diagnosis))), flush=True)


def show_live(rounds: Iterator[tuple[Diagnosis, bool]], *, as_json: bool) -> None:
    """Until Ctrl-C. Without a terminal, it prints the diagnosis whenever what is raised changes."""
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty() and not as_json:
            with Live(auto_refresh=False) as live:
                for diagnosis, complete in rounds:
                    live.update(live_view(diagnosis, complete=complete), refresh=True)
        shown = None
        for diagnosis in (diagnosis for diagnosis, complete in rounds if complete):
            raised = [(each.subject, each.check) for each in diagnosis.raised]
            if as_json:
                print(diagnosis.model_dump_json(), flush=True)
            elif raised != shown:
                print(f"\n{diagnosis.made_at:%H:%M:%S} UTC")
                print_diagnosis(diagnosis)
            shown = raised


def live_view(diagnosis: Diagnosis, *, complete: bool) -> Text:
    """What is raised comes first, as a small terminal cuts the end off."""
    state = "Ctrl-C ends the watch." if complete else "Listening..."
    heading = _counts(diagnosis).append(f" {diagnosis.made_at:%H:%M:%S} UTC. {state}\n")
    return Text("\n").join([heading, *_raised(diagnosis), _subjects(diagnosis)])


def _subjects(diagnosis: Diagnosis) -> Text:
    by_subject: dict[str, list[Finding]] = {}
    for finding in diagnosis.findings:
        by_subject.setdefault(finding.subject, []).append(finding)
    text, width = Text(), max(map(len, by_subject))
    for subject, findings in by_subject.items():
        verdict = worst(findings)
        figures = ", ".join(filter(None, map(_figure, findings)))
        text.append(f"{verdict:8}", COLOURS[verdict]).append(_line(f"{subject:{width}}  {figures}"))
    return text


def _raised(diagnosis: Diagnosis) -> Iterator[Text]:
    for finding in diagnosis.raised:
        yield Text.assemble(
            (f"{finding.verdict.upper():8}", COLOURS[finding.verdict]),
            _line(f"{finding.subject}, {finding.check}: {finding.cause}."),
            _line(f"{'':8}{finding.remedy}"),
        )


def _counts(diagnosis: Diagnosis) -> Text:
    counts = Counter(finding.verdict for finding in diagnosis.findings)
    return Text("Checks: " + ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict) + ".")


def _figure(finding: Finding) -> str:
    if finding.check in SELF_EXPLAINING:
        return finding.measured
    unremarkable = finding.check in (Check.FROZEN, Check.SATURATION) and not finding.raised
    return "" if unremarkable or not finding.measured else f"{finding.check} {finding.measured}"


def _line(words: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in words) + "\n"
