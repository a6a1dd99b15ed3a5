"""A report's figures over the course of training."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from tttlab.game.rules import SEATS
from tttlab.game.tables import OUTCOMES
from tttlab.reporting import style
from tttlab.reporting.captions import (
    UNNAMED,
    Look,
    add_legend,
    interval_note,
    looks,
    name,
    seeds_text,
    wrapped,
)
from tttlab.reporting.colours import COLOURS, OUTCOME_COLOURS
from tttlab.reporting.labels import OUTCOME_NAMES, ranks_text, second_seat_note
from tttlab.reporting.ranking import Ranked, metric_title, scores
from tttlab.reporting.statistics import interval_of_mean
from tttlab.tracking.identity import lower_is_better

MOST_SHOWN = 60
_MOST_BANDS = 5  # more would blur into one
EXACT_WINS = [f"exact/{seat}/win" for seat in SEATS]


def _having(ranked: list[Ranked], metric: str) -> tuple[list[Ranked], str]:
    """Those that have the metric, and a sentence on the others."""
    lacking = [each.rank for each in ranked if metric not in each.group.curves]
    note = f" Not measured for {ranks_text(lacking)}." if lacking else ""
    return [each for each in ranked if metric in each.group.curves], note


def _whole_training(axes: Axes, ranked: Sequence[Ranked]) -> None:
    """The first few games are all noise, and on a log scale they would take half of the width."""
    episodes = np.concatenate([each.group.episodes for each in ranked])
    last = max(episodes.max(), 1)
    shortest = min(max(each.group.episodes[-1], 1) for each in ranked)
    first = max(episodes[episodes > 0].min(initial=last), min(100, shortest / 100))
    if last < 20 * first:
        style.episode_axis(axes, log=False)
        axes.set_xlim(0.9 * episodes.min(), 1.02 * last)
    elif episodes.min() == 0:  # which a log scale lacks
        unit = 10 ** math.floor(math.log10(first))
        axes.set_xscale("symlog", linthresh=unit, linscale=0.3)
        axes.xaxis.set_major_locator(FixedLocator([0, *(unit * 10**n for n in range(13))]))
        axes.xaxis.set_major_formatter(style.short_number)
        axes.set(xlim=(0, 1.05 * last), xlabel="episodes played (log scale)")
    else:
        style.episode_axis(axes)
        axes.set_xlim(0.9 * first, 1.05 * last)


def _title(metric: str, ranked: list[Ranked]) -> str:
    if metric in EXACT_WINS:
        return f"Exact wins against random, {SEATS[EXACT_WINS.index(metric)]} seat"
    if metric != "win_rate":
        title = metric_title(metric) + " (lower is better)" * lower_is_better(metric)
        return title if title.startswith(metric) and "/" in metric else title.capitalize()
    window, *others = {each.group.window for each in ranked}
    count = f"{window:,} " if window and not others else ""
    return f"Wins in the last {count}training games, exploration included"


def _draw(axes: Axes, lines: list[tuple[Ranked, Look]], metric: str) -> None:
    for n, (each, look) in enumerate(lines):
        episodes, values = each.group.episodes, scores(each.group, metric)
        if look is UNNAMED:
            axes.plot(episodes, values.mean(axis=0), marker="." * (len(episodes) == 1), **look)
        else:
            band = interval_of_mean(values) if n < _MOST_BANDS else None
            mean = values.mean(axis=0)
            style.draw_curve(axes, episodes, mean, band, look["color"], ls=look["ls"], lw=1.3)
    if metric in EXACT_WINS:
        style.draw_ceilings(axes, EXACT_WINS.index(metric))


def _enlarge(axes: Axes, ranked: list[Ranked], metric: str) -> None:
    """Show the end of training, on a scale that suits the leaders."""
    leaders = ranked[: min(max(3, math.ceil(len(ranked) / 2)), len(COLOURS))]
    ends = [max(int(each.group.episodes[-1]), 1) for each in leaders]
    start = min(ends) / 2

    def late(each: Ranked) -> list[float]:
        episodes = each.group.episodes
        return list(scores(each.group, metric)[:, episodes >= episodes[-1] / 2].mean(axis=0))

    means = np.concatenate([late(each) for each in leaders])
    means = means[np.isfinite(means)]
    margin = max(0.15 * np.ptp(means), 0.002)
    low, high = max(means.min() - margin, -0.02), min(means.max() + margin, 1.02)
    style.episode_axis(axes, log=max(ends) >= 20 * start)
    axes.set(xlim=(start, 1.01 * max(ends)), ylim=(low, high))
    style.share_axis(axes, whole=False)
    hidden = [
        each.rank
        for each in ranked
        if each.group.episodes[-1] < start or not low <= late(each)[-1] <= high
    ]
    outside = f"; ending out of view: {ranks_text(hidden)}" if hidden else ""
    axes.set_title(wrapped(f"The end, enlarged{outside}", 70, 3), fontsize=9)


def learning_curves(ranked: list[Ranked], metrics: list[str]) -> Figure | None:
    """For each metric, a panel of all training and one of its end."""
    styles = looks([each.group.label for each in ranked])
    ranked, lacking = _having(ranked, metrics[0])
    if not ranked:
        return None
    lines = [(each, styles[each.rank - 1]) for each in ranked]
    figure, panels = style.panels(len(metrics), 2, (10.5, 3.5 * len(metrics)))
    for whole, end, metric in zip(panels[::2], panels[1::2], metrics, strict=True):
        _draw(whole, lines, metric)
        _draw(end, lines, metric)
        _whole_training(whole, ranked)
        style.share_axis(whole, whole=False)
        whole.set_title(_title(metric, ranked), pad=20 if metric in EXACT_WINS else None)
        if metric in EXACT_WINS:
            whole.legend(loc="lower center", bbox_to_anchor=(0.5, 0.98), ncols=2)
        _enlarge(end, ranked, metric)

    entries = [(name(each), look) for each, look in lines if look is not UNNAMED]
    if unnamed := [each.rank for each, look in lines if look is UNNAMED]:
        entries.append((f"{ranks_text(unnamed)}; the table names them", UNNAMED))
    bands = "Bands" if len(ranked) <= _MOST_BANDS else f"Bands, for the best {_MOST_BANDS}"
    note = interval_note(ranked[:_MOST_BANDS], bands) + lacking
    add_legend(figure, entries, f"{note} {second_seat_note() * (EXACT_WINS[1] in metrics)}")
    return figure


def outcome_shares(ranked: list[Ranked]) -> Figure | None:
    """A small panel for each configuration."""
    ranked, lacking = _having(ranked, "win_rate")
    if not (shown := ranked[:MOST_SHOWN]):
        return None
    columns = min(len(shown), 5 if len(shown) > 16 else 4 if len(shown) != 9 else 3)
    rows, width = math.ceil(len(shown) / columns), max(2.6 * columns, 8)
    titles = [wrapped(name(each), int(13 * width / columns), 6) for each in shown]
    height = 1.9 + 0.14 * max(title.count("\n") for title in titles)
    figure, panels = style.panels(rows, columns, (width, height * rows + 1.3), sharey=True)
    for axes in panels[len(shown) :]:
        axes.remove()
    for n, (axes, each, title) in enumerate(zip(panels, shown, titles, strict=False)):
        shares = [each.group.curves[f"{outcome}_rate"].mean(axis=0) for outcome in OUTCOMES]
        x = each.group.episodes.tolist()
        if len(x) == 1:  # an area needs two edges
            x, shares = [x[0] * 0.9, x[0]], [share.repeat(2) for share in shares]
        areas = axes.stackplot(x, shares, colors=list(OUTCOME_COLOURS.values()), lw=0)
        axes.set_title(title, fontsize=8)
        _whole_training(axes, [each])
        style.share_axis(axes, "" if n % columns else "share of games")
        axes.set_ylim(0, 1)
        if n < len(shown) - columns:
            axes.set_xlabel("")
    part = f" The best {len(shown)} of {len(ranked):,}." if len(shown) < len(ranked) else ""
    title = f"How training games ended, in the trailing window. Means over {seeds_text(shown)}."
    figure.suptitle(title + part + lacking, fontsize=10, wrap=True)
    figure.legend(areas, OUTCOME_NAMES.values(), loc="outside lower center", ncols=len(areas))
    return figure
