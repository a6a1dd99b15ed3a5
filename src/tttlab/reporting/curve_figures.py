"""A report's figures of how soon: results over the course of training."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from tttlab.game.tables import OUTCOMES, SEATS
from tttlab.reporting import style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.column import LETTERS, WIDTH, caption, interval_note, value_axis, wrapped
from tttlab.reporting.labels import OUTCOME_NAMES, ceiling_text, ranks_text
from tttlab.reporting.metrics import EXPLOITABILITY, Metric
from tttlab.reporting.ranking import Ranked, as_scores
from tttlab.reporting.statistics import interval_of_mean
from tttlab.reporting.style import COLOURS, FADED, OUTCOME_COLOURS
from tttlab.reporting.tables import seeds_text

SEAT_WINS = [Metric(f"exact/{seat}/win") for seat in SEATS]
_MOST_NAMED, _LEADERS, _MOST_BANDS, _MOST_PANELS = 8, 3, 4, 8
_DASHES = ("-", (0, (4, 1)), (0, (1, 0.6)))  # for print without colour


def _having(analysis: Analysis, metric: str) -> tuple[list[Ranked], str]:
    """Those that have the metric, and a sentence on the others."""
    lacking = [each.rank for each in analysis.ranked if metric not in each.group.curves]
    note = f" Not measured for {ranks_text(lacking)}." if lacking else ""
    return [each for each in analysis.ranked if each.rank not in lacking], note


def _named(analysis: Analysis, ranked: list[Ranked]) -> list[Ranked]:
    """Of many, only the leaders, the baseline and the one that learns soonest."""
    if len(ranked) <= _MOST_NAMED:
        return ranked
    picked = [
        each.group for each in (*ranked[:_LEADERS], analysis.reference, *analysis.by_area[:1])
    ]
    return [each for each in ranked if each.group in picked]


def learning_curves(analysis: Analysis, title: str, metrics: Sequence[Metric]) -> Figure | None:
    """A panel for each metric, with the leaders on top and the rest faded."""
    ranked, lacking = _having(analysis, metrics[0].name)
    if not ranked:
        return None
    named = {each.rank: n for n, each in enumerate(_named(analysis, ranked))}
    banded = ranked
    if len(ranked) > _MOST_BANDS or metrics[0].name == EXPLOITABILITY:  # whose bands are all wide
        banded = [each for each in ranked if each.rank in (ranked[0].rank, analysis.reference.rank)]
    figure, panels = style.panels(len(metrics), 1, (WIDTH, 0.5 + 1.6 * len(metrics)), sharex=True)
    lines: dict[str, Artist] = {}
    for axes, metric in zip(panels, metrics, strict=True):
        for each in ranked:
            episodes, values = (
                each.group.episodes,
                as_scores(each.group.curves[metric.name], metric),
            )
            marker = "." if len(episodes) < 15 else ""
            (line,) = axes.plot(episodes, values.mean(axis=0), marker=marker, ms=4)
            if (n := named.get(each.rank)) is None:
                line.set(color=FADED, lw=0.6, zorder=0.9)
                faded = line
                continue
            line.set(color=COLOURS[n], ls=_DASHES[n % len(_DASHES)], zorder=4 - n / len(named))
            lines[str(each)] = line
            if each in banded and (band := interval_of_mean(values, metric.bounds)) is not None:
                axes.fill_between(episodes, *band, color=COLOURS[n], alpha=0.2, lw=0)
        if metric in SEAT_WINS:
            seat = SEAT_WINS.index(metric)
            heading = (
                f"{SEATS[seat].capitalize()} seat, ceiling {ceiling_text(analysis.game, seat)}"
            )
            axes.set_title(wrapped(heading, 56), loc="left")
            style.draw_ceilings(axes, analysis.game, seat)
        style.fit_episode_axis(axes, [each.group.episodes for each in ranked], analysis.axis)
        value_axis(axes, "y", metric)
        axes.spines["bottom"].set_position(("outward", 3))  # or it would hide a curve at 0
        axes.label_outer()

    if others := len(ranked) - len(named):
        lines[f"the {others:,} others"] = faded
    bands = "Bands" if banded == ranked else f"Band, for {ranks_text([r.rank for r in banded])}"
    return caption(figure, title, list(lines.items()), interval_note(bands, banded) + lacking)


def metric_curves(analysis: Analysis, metric: Metric) -> Figure | None:
    return learning_curves(analysis, metric.directed, [metric])


def outcome_shares(analysis: Analysis) -> Figure | None:
    """A small panel for each of the leaders."""
    ranked, lacking = _having(analysis, "win_rate")
    if not (shown := ranked[:_MOST_PANELS]):
        return None
    columns = min(len(shown), 2)
    rows = math.ceil(len(shown) / columns)
    figure, panels = style.panels(rows, columns, (WIDTH, 1.15 * rows + 0.3), sharey=True)
    for axes, each in zip(panels, shown, strict=False):
        shares = [each.group.curves[f"{outcome}_rate"].mean(axis=0) for outcome in OUTCOMES]
        x = each.group.episodes.tolist()
        if len(x) == 1:  # an area needs two edges
            x, shares = [x[0] * 0.9, x[0]], [share.repeat(2) for share in shares]
        areas = axes.stackplot(x, shares, colors=list(OUTCOME_COLOURS.values()), lw=0)
        axes.set_title(wrapped(str(each), LETTERS // columns - 6), loc="left")
        style.fit_episode_axis(axes, [each.group.episodes], analysis.axis)
        value_axis(axes, "y", Metric("win_rate"))
        if each not in shown[-columns:]:
            axes.set_xlabel("")
    for axes in panels[len(shown) :]:
        axes.remove()
    part = f" The first {len(shown)} of {len(ranked):,}." if shown != ranked else ""
    legend = list(zip(OUTCOME_NAMES.values(), areas, strict=True))
    note = f"Means over {seeds_text(shown)}.{part}{lacking}"
    return caption(figure, "How the latest training games ended", legend, note)
