"""What the figures of reports and studies share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from tttlab.game.rules import Rules
from tttlab.game.tables import Floats, Integers
from tttlab.reporting.colours import COLOURS as COLOURS
from tttlab.reporting.colours import GRID
from tttlab.reporting.colours import OUTCOME_COLOURS as OUTCOME_COLOURS
from tttlab.reporting.labels import OUTCOME_NAMES as OUTCOME_NAMES
from tttlab.reporting.labels import ceiling_labels, short_number

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(
    rows: int, columns: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def episode_axis(axes: Axes, *, log: bool = True) -> None:
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(short_number)
    axes.set_xlabel("episodes played (log scale)" if log else "episodes played")


def share_axis(axes: Axes, label: str = "", *, whole: bool = True) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(label)
    if whole:
        axes.set_ylim(-0.02, 1.02)


def draw_ceilings(axes: Axes, game: Rules, seat: int) -> None:
    for (label, share), dashes in zip(
        ceiling_labels(game, seat).items(), ("--", ":"), strict=False
    ):
        axes.axhline(share, color="black", lw=0.8, ls=dashes, label=label)


def draw_curve(
    axes: Axes,
    x: Integers | Floats | Sequence[float],
    mean: Floats | Sequence[float],
    band: Floats | None,
    colour: str,
    label: str | None = None,
    **line: Any,
) -> None:
    """`band` holds the lower and the upper edge."""
    line.setdefault("marker", "o" if len(mean) < 15 else "")
    axes.plot(x, mean, color=colour, label=label, markersize=3, **line)
    if band is not None:
        axes.fill_between(np.asarray(x), band[0], band[1], color=colour, alpha=0.2, lw=0)
