"""What a report's figures share. Each is as wide as a column of a paper, or as a phone."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tttlab.reporting.metrics import Metric
from tttlab.reporting.ranking import Ranked
from tttlab.reporting.tables import seeds_text

WIDTH = 3.4  # inches
SMALL = 7  # points
LETTERS = 58  # of small text in that width
STYLE: dict[Any, Any] = {
    "font.size": SMALL,
    "axes.titlesize": SMALL,
    "legend.fontsize": SMALL,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "savefig.dpi": 300,
}
_LINE = 0.135  # the height of a line of small text, in inches
_LEAST_RANGE = 0.01


def wrapped(text: str, width: int = LETTERS, lines: int = 3) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=lines, placeholder=" …"))


def value_range(low: float, high: float, metric: Metric) -> tuple[float, float]:
    """What an axis shows of these values: one point at least, and no share beyond 0 or 100%."""
    least = _LEAST_RANGE if metric.is_share else _LEAST_RANGE * (max(-low, high) or 1)
    margin = max(0.05 * (high - low), (least - (high - low)) / 2)
    bottom, top = low - margin, high + margin
    if low >= 0 > bottom:
        bottom, top = 0, max(top, least)
    if metric.bounds[1] == 1 < top:
        bottom, top = min(bottom, 1 - least), 1
    return bottom, top


def value_axis(axes: Axes, name: str, metric: Metric) -> None:
    """Fit the axis of that name, x or y, to what has been drawn."""
    axis, drawn = getattr(axes, f"{name}axis"), getattr(axes.dataLim, f"interval{name}")
    if np.isfinite(drawn).all():
        axes.set(**{f"{name}lim": value_range(drawn[0], drawn[1], metric)})
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axis.set_major_formatter((lambda x, _: f"{100 * x:g}%") if metric.is_share else "{x:g}")


def interval_note(marks: str, ranked: Sequence[Ranked]) -> str:
    several = [each for each in ranked if len(each.group.seeds) > 1]
    if not several:
        return "One seed each, so there are no intervals."
    return f"{marks}: 95% interval of the mean over {seeds_text(several)}."


def caption(figure: Figure, title: str, legend: Sequence[tuple[str, Artist]], note: str) -> Figure:
    """Put a title above the panels, and a legend and a note below. The figure grows for them."""
    title, note = wrapped(title[0].upper() + title[1:], 50), wrapped(note, lines=6)
    labels = [wrapped(label, LETTERS - 9) for label, _ in legend]
    columns = 2 if all(len(label) < LETTERS / 2 - 6 for label in labels) else 1
    lines = sum(label.count("\n") + 1.2 for label in labels) / columns
    lines += title.count("\n") + note.count("\n") + 3
    figure.set_figheight(figure.get_figheight() + _LINE * lines)
    figure.suptitle(title, size=SMALL + 1, x=0.015, ha="left")
    handles = [handle for _, handle in legend]
    figure.legend(
        handles, labels, loc="outside lower left", ncols=columns, title=note, alignment="left"
    )
    return figure
