"""The figure that every run stores.

Laying out a figure takes longer than a small job trains. So the jobs of a sweep share one
background, and each draws only its title, its episodes and its curves onto that.
"""

import textwrap
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.lines import Line2D

from tttlab.game.tables import SEATS, Game
from tttlab.reporting import style
from tttlab.reporting.labels import OUTCOME_NAMES, ceiling_note, counted
from tttlab.reporting.statistics import middle_range

_DRAWING = threading.Lock()  # tracked loops in several threads share the backgrounds


def save_learning_curve(
    game: Game, curves: pd.DataFrame, title: str, window: int, path: Path
) -> None:
    """`window` counts the games behind each windowed rate. With 0 those get no panel."""
    # In a stopped run some seeds got further than others. Show what all of them reached.
    _, reached = np.unique(curves["seed"], return_counts=True)
    episodes = curves["episode"].to_numpy()[: reached.min()]
    seeds, shown = len(reached), np.isin(curves["episode"], episodes)
    estimated = "exact/estimated" in curves and bool(curves["exact/estimated"].any())
    panels = [{o: f"exact/{seat}/{o}" for o in ("win", "loss", "invalid")} for seat in SEATS]
    if window := window if "win_rate" in curves else 0:
        panels.insert(0, {outcome: f"{outcome}_rate" for outcome in OUTCOME_NAMES})

    with _DRAWING, style.styled():
        canvas, background = _background(game, window, estimated, seeds)
        canvas.restore_region(background)
        for axes, metrics in zip(canvas.figure.axes, panels, strict=True):
            style.fit_episode_axis(axes, [episodes])
            axes.draw_artist(axes.xaxis)
            ceilings = list(axes.lines)
            for outcome, metric in metrics.items():
                values = curves[metric].to_numpy()[shown].reshape(seeds, -1)
                if outcome in ("win", "loss") or (values > 0).any():
                    mean, colour = values.mean(axis=0), style.OUTCOME_COLOURS[outcome]
                    style.draw_curve(axes, episodes, mean, middle_range(values), colour)
            for artist in [*axes.collections, *axes.lines[len(ceilings) :]]:
                axes.draw_artist(artist)
                artist.remove()
        title = textwrap.fill(title, 45 * len(panels), max_lines=1, placeholder=" …")
        canvas.figure.draw_artist(canvas.figure.suptitle(title))
        imsave(path, np.asarray(canvas.buffer_rgba()), pil_kwargs={"compress_level": 1})


@lru_cache(4)
def _background(game: Game, window: int, estimated: bool, seeds: int) -> tuple[Any, Any]:
    """A canvas with empty panels, and a copy of its pixels."""
    count = len(SEATS) + bool(window)
    figure = Figure((0.7 + 4.2 * count, 5), dpi=100, layout="none")  # type: ignore[arg-type]
    panels = figure.subplots(1, count, sharey=True)
    figure.subplots_adjust(0.25 / count - 0.025, 0.27, 0.985, 0.86, wspace=0.07)
    style.share_axis(panels[0], "share of games")
    if window:
        panels[0].set_title(f"Training: the last {counted(window, 'game')}, exploration included")
    for seat, axes in enumerate(panels[-len(SEATS) :]):
        kind = "Estimated" if estimated else "Exact"
        axes.set_title(f"{kind}: its policy against random, {SEATS[seat]} seat")
        style.draw_ceilings(axes, game, seat)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=2)
    for axes in panels:
        axes.xaxis.set_animated(True)  # which leaves it out of the background
    lines = [Line2D([], [], color=colour) for colour in style.OUTCOME_COLOURS.values()]
    figure.legend(lines, OUTCOME_NAMES.values(), loc="center", bbox_to_anchor=(0.5, 0.11), ncols=5)
    over = f"Means of {seeds:,} seeds; bands hold the middle 95% of single runs."
    note = f"{over if seeds > 1 else 'One seed.'}\nThe ceiling is the most wins possible."
    figure.text(0.5, 0.015, f"{note} {ceiling_note(game)}", ha="center", wrap=True)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return canvas, canvas.copy_from_bbox(figure.bbox)
