"""A report's figure of results, with a row for each configuration."""

import math
from collections.abc import Callable, Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tttlab.reporting import style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.captions import Look, add_legend, interval_note, name, wrapped
from tttlab.reporting.colours import COLOURS
from tttlab.reporting.curve_figures import MOST_SHOWN
from tttlab.reporting.labels import short_number
from tttlab.reporting.ranking import EXPLOITABILITY, WORSE, Estimate, Ranked, metric_title
from tttlab.reporting.tables import games, points

_IN_THE_RUNNING: Look = {"color": COLOURS[0], "marker": "o", "ms": 4.5}
_WORSE: Look = {"color": COLOURS[1], "marker": "x", "ms": 4.5}
_UNJUDGED: Look = {"color": "#555555", "marker": "o", "ms": 3.5}
_Column = tuple[str, Mapping[int, Estimate], Mapping[int, Look], Callable[[float], str]]


def _column(
    axes: Axes,
    title: str,
    estimates: Mapping[int, Estimate],
    looks: Mapping[int, Look],
    text: Callable[[float], str],
) -> None:
    """The numbers stand beside the marks, as one outlier can squeeze all others together."""
    beside = axes.get_yaxis_transform()
    for rank, look in looks.items():
        estimate = estimates.get(rank)
        number = text(estimate.value) if estimate else "–"
        axes.text(1.02, rank, number, transform=beside, va="center", size=8)
        if estimate:
            axes.plot(estimate.value, rank, **look)
        if estimate and estimate.interval is not None:
            low, high = estimate.interval
            axes.plot([low, high], [rank, rank], color=look["color"])
            if low < high == math.inf:
                arrow = {"arrowstyle": "->", "color": look["color"]}
                axes.annotate("", (1, rank), (low, rank), beside, "data", arrow)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=text is games))
    axes.xaxis.set_major_formatter(PercentFormatter(1) if text is points else short_number)
    if text is points:
        left, right = axes.get_xlim()
        axes.set_xlim(max(left, -0.02), min(right, 1.02))
    elif not any(math.isfinite(each.value) for each in estimates.values()):
        axes.set_xticks([])
    axes.set_title(wrapped(title, 30), fontsize=9)
    axes.tick_params(left=False)  # or the numbers would pass for the next panel's
    axes.spines["left"].set_visible(False)


def _look(each: Ranked) -> Look:
    return _WORSE if each.verdict.startswith(WORSE) else _IN_THE_RUNNING


def ranking_figure(analysis: Analysis) -> Figure:
    shown = analysis.ranked[:MOST_SHOWN]
    labels = [wrapped(name(each), 56) for each in shown]
    plain = {each.rank: _UNJUDGED for each in shown}
    finals = {each.rank: each.final for each in shown}
    judged = {each.rank: _look(each) for each in shown}
    columns: list[_Column] = [(f"Final {metric_title(analysis.metric)}", finals, judged, points)]
    if analysis.span:
        title = f"Area under its curve, episodes {' to '.join(map(short_number, analysis.span))}"
        columns.append((title, analysis.areas, plain, points))
    if analysis.goal is not None:
        medians = {rank: reach.games for rank, reach in analysis.reaches.items()}
        columns.append((f"Median games to {100 * analysis.goal:g}%", medians, plain, games))
    if analysis.exploitabilities and analysis.metric != EXPLOITABILITY:
        title = "Final exploitability"
        columns.append((title, analysis.exploitabilities, plain, points))

    lines = [label.splitlines() for label in labels]
    width = 0.5 + 0.065 * max(len(line) for each in lines for line in each) + 2.7 * len(columns)
    height = 1 + (0.1 + 0.13 * max(map(len, lines))) * len(shown)
    figure, panels = style.panels(1, len(columns), (max(width, 7), height), sharey=True)
    for axes, column in zip(panels, columns, strict=True):
        _column(axes, *column)
    figure.set_layout_engine("constrained", wspace=0.08)
    panels[0].set_yticks(list(finals), labels, fontsize=8)
    panels[0].set_ylim(len(shown) + 0.6, 0.4)

    total = len(analysis.ranked)
    part = f" The best {len(shown)} of {total:,}." if len(shown) < total else ""
    has_bars = any(reach.games.interval is not None for reach in analysis.reaches.values())
    medians_note = " For games, of the median; an arrow leads to never." * has_bars
    verdicts = [("not shown to be worse", _IN_THE_RUNNING), ("worse beyond noise", _WORSE)]
    entries = verdicts if _WORSE in judged.values() else []
    add_legend(figure, entries, interval_note(shown, "Bars") + medians_note + part)
    return figure
