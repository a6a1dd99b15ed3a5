"""What the figures of runs, reports and studies share."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, PercentFormatter

from tttlab.game.tables import Floats, Game, Integers
from tttlab.reporting.labels import percent, seat_ceilings, short_number

# Okabe and Ito's seven colours and three of Paul Tol's, chosen for colour-blind readers.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288"),
)
FADED = "#c8c8c8"
OUTCOME_COLOURS = {
    "win": "#0072B2",
    "draw": "#999999",
    "loss": "#D55E00",
    "invalid": "#CC79A7",
    "opponent_invalid": "#56B4E9",
}
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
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
    axes.set_xscale("log" if log else "linear")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(short_number)
    axes.set_xlabel("episodes played (log scale)" if log else "episodes played")


def fit_episode_axis(axes: Axes, checkpoints: Sequence[Integers], unit: str = "episodes") -> None:
    """The first few games are all noise, and on a log scale they would take half of the width."""
    episodes = np.concatenate(checkpoints)
    if unit == "seconds":
        shortest = min(each[-1] for each in checkpoints)
        axes.set(xscale="log", xlabel="CPU seconds in training (log scale)")
        axes.set_xlim(max(episodes.min(), shortest / 1000) or None, 1.03 * episodes.max())
        return
    last = max(episodes.max(), 1)
    shortest = min(max(each[-1], 1) for each in checkpoints)
    first = max(episodes[episodes > 0].min(initial=last), min(100, shortest / 100))
    is_log = last >= 20 * first
    episode_axis(axes, log=is_log)
    if is_log and episodes.min() == 0:  # which a log scale lacks
        step = 10 ** math.floor(math.log10(first))
        axes.set_xscale("symlog", linthresh=step, linscale=0.3)
        axes.xaxis.set_major_locator(FixedLocator([0, *(step * 10**n for n in range(13))]))
        axes.xaxis.set_major_formatter(short_number)
    axes.set_xlim(0.9 * (first if is_log and episodes.min() else episodes.min()), 1.03 * last)


def share_axis(axes: Axes, label: str = "", *, whole: bool = True) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(label)
    if whole:
        axes.set_ylim(-0.02, 1.02)


def draw_ceilings(axes: Axes, game: Game, seat: int) -> None:
    lines = ("ceiling", "--"), ("ceiling if it never loses", ":")
    for share, (name, dashes) in zip(seat_ceilings(game, seat), lines, strict=False):
        axes.axhline(share, color="black", lw=0.8, ls=dashes, label=f"{name}, {percent(share)}")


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
