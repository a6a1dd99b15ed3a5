"""A report's figures of who leads and by how much, with a row for each configuration."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from tttlab.reporting import style
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.column import LETTERS, WIDTH, caption, interval_note, value_axis, wrapped
from tttlab.reporting.metrics import Metric
from tttlab.reporting.overview import across_games
from tttlab.reporting.ranking import BASELINE, BETTER, WORSE, Ranked
from tttlab.reporting.style import COLOURS

_MOST_ROWS = 30
_UNDECIDED = "not shown to be worse"
_MARKS: dict[str, dict[str, Any]] = {
    BASELINE: {"color": "black", "marker": "D", "ms": 3},
    BETTER: {"color": COLOURS[2], "marker": "^", "ms": 3.5},
    _UNDECIDED: {"color": COLOURS[0], "marker": "o", "ms": 3.5},
    WORSE: {"color": COLOURS[1], "marker": "o", "ms": 3.5, "mfc": "white"},
}


def _mark(each: Ranked) -> str:
    word = each.verdict.partition(" ")[0]
    return word if word in _MARKS else _UNDECIDED


def _panel(axes: Axes, places: Sequence[Ranked | None], metric: Metric) -> None:
    """The numbers stand beside the marks, as one outlier can squeeze all others together."""
    for row, each in enumerate(places):
        if each is None:
            continue
        mark, value = _MARKS[_mark(each)], each.result.value
        if each.result.interval is not None:
            axes.plot(each.result.interval, [row, row], color=mark["color"])
        axes.plot(value, row, clip_on=False, zorder=3, **mark)
        beside = axes.get_yaxis_transform()
        weight = "bold" if each.rank == 1 else None
        axes.text(1.04, row, metric.text(value), transform=beside, va="center", weight=weight)
    value_axis(axes, "x", metric)
    axes.set(yticks=[], facecolor="none")
    axes.grid(False)
    axes.spines["left"].set_visible(False)


def _rows(
    title: str, names: Sequence[str], columns: Mapping[str, Sequence[Ranked | None]], metric: Metric
) -> Figure:
    """Each name has a line of its own, above its marks, so that long ones fit."""
    left_out = f" The first {_MOST_ROWS} of {len(names):,}." if len(names) > _MOST_ROWS else ""
    names = [wrapped(name, LETTERS, 2) for name in names[:_MOST_ROWS]]
    row_height = 0.39 if any("\n" in name for name in names) else 0.28
    size = max(WIDTH, 1.13 * len(columns)), 0.4 + row_height * len(names)
    figure, panels = style.panels(1, len(columns), size, sharey=True)
    for axes, (heading, places) in zip(panels, columns.items(), strict=True):
        _panel(axes, places[:_MOST_ROWS], metric)
        axes.set_title(heading, loc="left", weight="bold")
    first, foot = panels[0], 0.08 / row_height  # the room beneath a row's marks
    first.set_ylim(len(names) - 1 + foot, foot - 1)
    across = blended_transform_factory(figure.transFigure, first.transData)
    for row, name in enumerate(names):
        place = 0, row - 0.7 * foot
        first.text(
            *place, name, transform=first.get_yaxis_transform(), va="bottom", in_layout=False
        )
        if row % 2 == 0:
            stripe = Rectangle((0, row + foot), 1, -1, transform=across, fc="#f1f1f1", zorder=-1)
            figure.add_artist(stripe).set_in_layout(False)

    shown = [each for places in columns.values() for each in places[:_MOST_ROWS] if each]
    used = set(map(_mark, shown))
    legend = [(name, Line2D([], [], **mark)) for name, mark in _MARKS.items() if name in used]
    note = interval_note("Bars", shown) + left_out
    return caption(figure, title, legend if len(legend) > 1 else [], note)


def ranking_figure(analysis: Analysis) -> Figure:
    """The results, and beside final ones their areas, each with verdicts of their own."""
    ranked, metric = analysis.ranked, analysis.metric
    columns: dict[str, Sequence[Ranked | None]] = {}
    if not metric.is_area:
        columns["At the end"] = ranked
    if analysis.by_area:
        columns["Area under the curve"] = [analysis.area_of(each) for each in ranked]
    return _rows(metric.directed, list(map(str, ranked)), columns, metric)


def overview_figure(analyses: Sequence[Analysis]) -> Figure:
    """A panel for each game. Where the order holds, the marks of each step the same way."""
    rows, metric = across_games(analyses), analyses[0].metric
    columns = {str(each.game): [row[n] for _, row in rows] for n, each in enumerate(analyses)}
    return _rows(metric.result_title, [label for label, _ in rows], columns, metric)
