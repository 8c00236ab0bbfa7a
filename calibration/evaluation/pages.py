"""The evaluation report."""

import shlex
from collections.abc import Mapping, Sequence

import numpy as np

from biostation.calibration.evaluation import plots
from biostation.calibration.evaluation.comparison import ALONE, DEFAULT_RULE, ActivityOutcome, Comparison
from biostation.calibration.evaluation.figures import OPEN_SET_FPIR, Errors, MatcherFigures, SearchRates
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.evaluation.study import Study
from biostation.calibration.report import Page, Section, Table, Verdict

PLOTTED_METHODS = 4


def report_page(study: Study, data: str, fusion_file: str) -> Page:
    sections = [Section("Read this first", [*study.notes], Verdict.WARNING)] if study.notes else []
    if comparison := study.comparison:
        sections += [
            _choice(comparison, study.target_fmr, fusion_file),
            _spoofing(comparison),
            _ranking(study, comparison),
        ]
    sections.append(_matchers(study))
    searches = comparison.searches if comparison else {m.name: m.searches for m in study.matchers if m.searches}
    if searches:
        sections.append(_identification(searches))
    if study.halves:
        sections.append(beliefs := Section("The built-in rules"))
        plots.plot_pairs(
            beliefs, "FNMR (solid) and FMR (dotted) against a threshold on the fused probability.", study.halves
        )
        plots.plot_grids(beliefs, "The fused probability, from each of two traits' own probability of the claim.")
    return Page("Evaluation", f"{data}. Intervals are 95%, from drawing the people again.", sections)


def matcher_table(matchers: Sequence[MatcherFigures], fmr: float) -> Table:
    headings = ["matcher", "people", "genuine", "impostor", "failed", "EER", f"FNMR at FMR {fmr:g}"]
    rows = [
        [
            *(m.name, m.people or "?", m.rates.errors.genuine_trials, m.rates.errors.impostor_trials),
            percent(m.failure_to_acquire),
            _within(m.rates.equal_error_rate, m.rates.equal_error_interval),
            _within(m.rates.fnmr, m.rates.fnmr_interval),
            f"{m.lowest_fmr:.2g}",
        ]
        for m in matchers
    ]
    return Table([*headings, "lowest FMR"], rows)


def threshold_table(matchers: Sequence[MatcherFigures]) -> Table | None:
    rows = [[m.name, *counts(m.at_threshold)] for m in matchers if m.at_threshold]
    return Table(["at the given threshold", "false non-matches", "false matches"], rows) if rows else None


def ranking_table(comparison: Comparison, fmr: float, most: int | None = None) -> Table:
    rows = [
        [
            m.name + (" (chosen)" if m.name == comparison.chosen else ""),
            _within(m.rates.fnmr, m.rates.fnmr_interval),
            _within(m.rates.equal_error_rate, m.rates.equal_error_interval),
            "-" if m.name.endswith(ALONE.format("")) else f"{m.rates.cllr:.3f}",
            *(counts(m.at_station) if m.at_station else ("-", "-")),
        ]
        for m in comparison.ranking
        if m in comparison.ranking[:most] or m.name == comparison.chosen
    ]
    return Table(["method", f"FNMR at FMR {fmr:g}", "EER", "Cllr", "station refers", "station lets in"], rows)


def outcome_table(comparison: Comparison) -> Table:
    rows = [
        [o.activity, f"{o.target_fmr:g}", o.sources, *counts(o.errors), f"{o.fmr_upper_bound:.2g}", _shown(o)]
        for o in comparison.outcomes
    ]
    headings = ["activity", "target FMR", "traits", "clients referred", "impostors accepted", "FMR at most", "target"]
    return Table(headings, rows)


def counts(errors: Errors) -> tuple[str, str]:
    return (
        f"{errors.false_non_matches}/{errors.genuine_trials} ({percent(errors.fnmr)})",
        f"{errors.false_matches}/{errors.impostor_trials} ({percent(errors.fmr)})",
    )


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{np.format_float_positional(100 * rate, 3, fractional=False, trim='-')}%"


def install_command(fusion_file: str) -> str:
    return f"biostation fusion install {shlex.quote(fusion_file)}"


def _within(rate: float, interval: tuple[float, float]) -> str:
    return f"{100 * rate:.2f}% ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})"


def _shown(outcome: ActivityOutcome) -> str:
    if outcome.errors.fnmr == 1:
        return "nobody is accepted"
    if outcome.errors.fmr > outcome.target_fmr:
        return "missed"
    return "shown" if outcome.fmr_upper_bound <= outcome.target_fmr else "too few trials to show"


def _choice(comparison: Comparison, fmr: float, fusion_file: str) -> Section:
    why = "Of the rules that held the target at a station, it referred the fewest clients."
    if comparison.lowest_fmr > fmr:
        why = "These trials are too few to show that any rule holds the target, so the default stays."
    elif comparison.chosen == DEFAULT_RULE:
        why = "No rule that held the target referred fewer clients than this default, beyond what chance explains."
    else:
        why += " It was picked for its results on these very trials, so expect slightly worse ones."
    how = (
        "This is what a station would have done, with all its safety rules and with thresholds that were set on other "
        'people. "FMR at most" is the one-sided 95% upper bound. These trials can show an FMR down to '
        f"{comparison.lowest_fmr:.2g}; a lower target rests on the traits being independent."
    )
    install = f"To install it: {install_command(fusion_file)}"
    return Section(f"The choice: {comparison.chosen}", [why, outcome_table(comparison), how, install])


def _spoofing(comparison: Comparison) -> Section:
    rows = [
        [outcome.activity, source, counts(errors)[1], counts(outcome.errors)[0]]
        for outcome in comparison.outcomes
        for source, errors in outcome.spoofed.items()
    ]
    headings = ["activity", "spoofed", "impostors accepted", "clients referred"]
    how = "Every impostor gets the highest possible score in one trait, and gives the others as themselves."
    return Section("One trait perfectly spoofed", [how, Table(headings, rows)])


def _ranking(study: Study, comparison: Comparison) -> Section:
    assert study.halves is not None
    genuine, best = study.halves.tested.genuine, [method.name for method in comparison.ranking[:PLOTTED_METHODS]]
    how = (
        "Each method was fitted on half the people and tested on the others, both ways round. The first columns place "
        "the threshold on the tested scores; the station's columns do not. Where intervals overlap, the order is "
        "largely chance. A missing score is a refusal only where no other trait was given. A station refers more "
        "clients than the first columns suggest, as it also wants two traits that each speak for the client."
    )
    if count := comparison.earlier_visits:
        how += f" {count} genuine attempts were set aside for user-dependent methods to learn from."
    section = Section("All methods, best first", [how])
    alone = [ALONE.format(name) for name in study.halves.tested.names]
    shown = [name for name in dict.fromkeys([comparison.chosen, *best, *alone]) if name in study.fused]
    caption = "DET curves. A rate of 0 is drawn as half an error."
    plots.plot_det(section, caption, {name: (study.fused[name], genuine) for name in shown})
    section.parts.append(ranking_table(comparison, study.target_fmr))
    if comparison.votes:
        rows = [[name, *counts(errors)] for name, errors in comparison.votes.items()]
        section.parts.append(
            Table(["vote at each matcher's EER threshold", "false non-matches", "false matches"], rows)
        )
    fused = [Listing(n, study.fused[n], genuine, np.ones(len(genuine))) for n in shown if n not in alone][:2]
    if fused:
        plots.plot_histograms(section, "Fused scores, in natural log odds.", fused)
    return section


def _matchers(study: Study) -> Section:
    details = [
        [
            m.name,
            *(None if at is None else f"{at:.6g}" for at in (m.rates.equal_error_threshold, m.rates.threshold)),
            percent(m.equal_error_rate_with_failures),
            *map(percent, m.rates.fnmr_at_fmr.values()),
            *(f"{value:.4g}" for value in (m.rates.area_under_roc, m.rates.cllr, m.rates.least_cllr)),
        ]
        for m in study.matchers
    ]
    headings = ["matcher", "EER threshold", "target's threshold", "EER, failures refused"]
    headings += [f"FNMR at {fmr}" for fmr in study.matchers[0].rates.fnmr_at_fmr] + ["AUC", "Cllr", "least Cllr"]
    how = "From all of each matcher's trials. Failures to acquire are left out of the rates, unless a column says so."
    section = Section("Each matcher", [how, matcher_table(study.matchers, study.target_fmr), Table(headings, details)])
    if given := threshold_table(study.matchers):
        section.parts.append(given)
    if not study.comparison:
        usable = [listing[~np.isnan(listing.scores)] for listing in study.listings]
        plots.plot_det(section, "DET curves.", {each.name: (each.scores, each.genuine) for each in usable})
    caption = "Scores, each class scaled to its peak, with the region of doubt and its centre."
    plots.plot_histograms(section, caption, study.listings)
    return section


def _identification(searches: Mapping[str, SearchRates]) -> Section:
    how = (
        "Each probe is searched among the clients whom it met. For the open-set rate it is also searched with its own "
        "person taken out: FPIR is the share of those searches that match anyone, and FNIR the share of clients who "
        "are not matched at rank 1. Both grow with the number of clients."
    )
    section = Section("Identification", [how])
    names = list(searches)
    shown = [name for name in names if name in names[:PLOTTED_METHODS] or name.endswith(ALONE.format(""))]
    plots.plot_cmc(section, "Cumulative match characteristic.", {name: searches[name].cmc for name in shown})
    rows = [
        [name, rates.probes, percent(rates.cmc[0]), percent(rates.cmc[:5][-1]), percent(rates.open_set_fnir)]
        for name, rates in searches.items()
    ]
    section.parts.append(Table(["method", "probes", "rank 1", "rank 5", f"FNIR at FPIR {OPEN_SET_FPIR:g}"], rows))
    return section
