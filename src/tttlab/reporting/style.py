"""What all figures share. Colours are Okabe and Ito's, safe for colour-blind readers."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from tttlab.exact.ceilings import ceilings
from tttlab.game.tables import Floats, Integers
from tttlab.reporting.labels import percent

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#999999"
OUTCOME_COLOURS = {
    "win": "#0072B2",
    "draw": GREY,
    "loss": "#D55E00",
    "invalid": "#CC79A7",
    "opponent_invalid": "#56B4E9",
}
OUTCOME_NAMES = {"invalid": "invalid move", "opponent_invalid": "opponent's invalid move"}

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


def short_number(number: float, _position: object = None) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"


def episode_axis(axes: Axes, *, log: bool = True) -> None:
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(short_number))
    axes.set_xlabel("episodes played (log scale)" if log else "episodes played")


def share_axis(axes: Axes, label: str = "", *, whole: bool = True) -> None:
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel(label)
    if whole:
        axes.set_ylim(-0.02, 1.02)


def draw_ceilings(axes: Axes, seat: int) -> None:
    best = ceilings(seat)
    lines = [(best.most_wins, "--", "ceiling")]
    if best.most_wins - best.most_wins_unbeaten > 1e-9:
        lines.append((best.most_wins_unbeaten, ":", "ceiling if it never loses"))
    for height, dashes, name in lines:
        axes.axhline(height, color="black", lw=0.8, ls=dashes, label=f"{name}, {percent(height)}")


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
