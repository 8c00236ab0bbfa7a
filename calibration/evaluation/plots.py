"""The plots of the evaluation report."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtri

from biostation.calibration.evaluation.folds import Halves
from biostation.calibration.evaluation.listing import Listing
from biostation.calibration.report import Section, plot
from biostation.core.samples import Floats
from biostation.core.settings.fusion import FusionRule
from biostation.edge.fusion.attempts import Flags
from biostation.edge.fusion.belief import BELIEF_RULES, Probability, mass_from
from biostation.edge.fusion.curve import Curve
from biostation.edge.fusion.doubt import RegionOfDoubt
from biostation.edge.fusion.error_rates import det_curve

DET_TICKS = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5])
GRID = np.linspace(0, 1, 11)
NEARLY = 1e-3  # the grid's ends stand for 0.001 and 0.999, as total conflict has no answer
PAIR_THRESHOLDS = np.linspace(0.6, 1, 81)
MOST_PAIRS = 28
GENUINE_COLOUR, IMPOSTOR_COLOUR = "#1b6fb5", "#d1602a"


def plot_det(section: Section, caption: str, curves: Mapping[str, tuple[Floats, Flags]]) -> None:
    with plot(section, caption, (7.0, 4.4)) as figure:
        axes, least = figure.subplots(), np.array([0.01, 0.01])
        for (name, (scores, genuine)), dashes in zip(curves.items(), itertools.cycle(("-", "--", "-.")), strict=False):
            det, floors = det_curve(scores[genuine], scores[~genuine]), 0.5 / np.bincount(genuine)
            rates = (np.clip(rate, floor, 0.999) for rate, floor in zip((det.fmr, det.fnmr), floors, strict=True))
            axes.plot(*map(ndtri, rates), dashes, label=name)
            least = np.minimum(least, floors)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(ndtri(DET_TICKS), [f"{100 * tick:g}%" for tick in DET_TICKS])
        left, bottom = ndtri(least) - 0.1
        axes.set(xlim=(left, 0), ylim=(bottom, 0), xlabel="false match rate", ylabel="false non-match rate")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", frameon=False)


def plot_histograms(section: Section, caption: str, listings: Sequence[Listing]) -> None:
    with plot(section, caption, _size(len(listings), 2, 2.3)) as figure:
        for axes, listing in zip(_panels(figure, len(listings), 2), listings, strict=True):
            usable = listing[~np.isnan(listing.scores)]
            genuine, impostor = usable.scores[usable.genuine], usable.scores[~usable.genuine]
            ends = np.quantile(genuine, [0.001, 0.999]), np.quantile(impostor, [0.001, 0.999])
            margin = 1e-6 * max(np.abs(ends).max(), 1e-6)  # for scores that are all the same
            edges = np.linspace(np.min(ends) - margin, np.max(ends) + margin, 51)
            for scores, colour, name in ((impostor, IMPOSTOR_COLOUR, "impostor"), (genuine, GENUINE_COLOUR, "genuine")):
                counts = np.histogram(np.clip(scores, edges[0], edges[-1]), edges)[0]
                axes.stairs(counts / counts.max(), edges, fill=True, alpha=0.55, color=colour, label=name)
            with suppress(ValueError):  # scores that do not tell the classes apart have no such region
                doubt = RegionOfDoubt.fit(genuine, impostor)
                axes.axvspan(doubt.low, doubt.high, color="0.5", alpha=0.2, zorder=0, label="region of doubt")
                axes.axvline(doubt.centre, color="0.2", linewidth=0.8, linestyle="--")
            axes.set(title=listing.name, yticks=[])
        _one_legend(figure)


def plot_cmc(section: Section, caption: str, curves: Mapping[str, Sequence[float]]) -> None:
    with plot(section, caption) as figure:
        axes = figure.subplots()
        for name, shares in curves.items():
            axes.plot(range(1, len(shares) + 1), 100 * np.array(shares), marker=".", label=name)
        axes.set(xlabel="rank", ylabel="found, %")
        axes.locator_params(axis="x", integer=True)
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", frameon=False)


def plot_grids(section: Section, caption: str) -> None:
    log_odds = logit(np.clip(np.meshgrid(GRID, GRID), NEARLY, 1 - NEARLY))
    grids = {FusionRule.LIKELIHOOD_RATIO.value: expit(log_odds.sum(axis=0))}
    grids |= {name: Probability.PIGNISTIC.sides(rule(mass_from(log_odds)))[0] for name, rule in BELIEF_RULES.items()}
    with plot(section, caption, (8.4, 7.6)) as figure:
        for axes, (name, fused) in zip(_panels(figure, len(grids), 2), grids.items(), strict=True):
            axes.pcolormesh(GRID, GRID, fused, cmap="RdBu", vmin=-0.4, vmax=1.4)
            for (row, column), value in np.ndenumerate(fused):
                axes.text(GRID[column], GRID[row], f"{value:.2f}", ha="center", va="center", fontsize=7)
            axes.set(title=name, xticks=GRID, yticks=GRID, xlabel="first trait", ylabel="second trait")


def plot_pairs(section: Section, caption: str, halves: Halves) -> None:
    tested = halves.tested
    both = {
        pair: tested.attempts.present[:, pair].all(axis=1)
        for pair in itertools.combinations(range(len(tested.names)), 2)
    }
    pairs = [pair for pair, rows in both.items() if len(set(tested.genuine[rows])) == 2][:MOST_PAIRS]
    with plot(section, caption, _size(len(pairs), 3, 2.2)) as figure:
        for axes, pair in zip(_panels(figure, len(pairs), 3), pairs, strict=True):
            genuine = tested.genuine[both[pair]]
            for rule in FusionRule:
                fused = expit(halves.pair_log_odds(rule, pair))
                curve = Curve.of(fused[genuine], fused[~genuine], PAIR_THRESHOLDS)
                (line,) = axes.plot(PAIR_THRESHOLDS, 100 * curve.fnmr[:-1], label=rule.value, linewidth=1.2)
                axes.plot(PAIR_THRESHOLDS, 100 * curve.fmr[:-1], ":", color=line.get_color(), linewidth=1)
            title = " + ".join(tested.names[column] for column in pair)
            axes.set(title=title, xlabel="threshold", ylabel="%", ylim=(0, 60))
            axes.grid(alpha=0.3)
        if pairs:
            _one_legend(figure)


def _one_legend(figure: Any) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)


def _size(count: int, across: int, row_inches: float) -> tuple[float, float]:
    return 8.4, 0.4 + row_inches * -(-count // across)


def _panels(figure: Any, count: int, across: int) -> list[Any]:
    return [figure.add_subplot(-(-count // across), min(count, across), place + 1) for place in range(count)]
