"""The figure that every run stores."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tttlab.game.rules import SEATS
from tttlab.game.tables import OUTCOMES
from tttlab.reporting import style
from tttlab.reporting.labels import counted, second_seat_note
from tttlab.reporting.statistics import spread

if TYPE_CHECKING:
    import pandas as pd


def save_learning_curve(curves: "pd.DataFrame", title: str, window: int, path: Path) -> None:
    # In a stopped run some seeds got further than others. Show what all of them reached.
    reached = curves["seed"].value_counts()
    seeds, shown = len(reached), curves["episode"].isin(curves["episode"][: reached.min()])
    episodes = curves["episode"][: reached.min()].to_numpy()
    estimated = "exact/estimated" in curves and bool(curves["exact/estimated"].any())

    def draw(axes: Axes, metric: str, outcome: str) -> None:
        values = curves[metric][shown].to_numpy().reshape(seeds, -1)
        if outcome in ("win", "loss") or values.any():
            colour = style.OUTCOME_COLOURS[outcome]
            label = style.OUTCOME_NAMES.get(outcome, outcome)
            style.draw_curve(axes, episodes, values.mean(axis=0), spread(values), colour, label)

    with style.styled():
        # A fixed layout: working one out would take as long as the drawing.
        figure = Figure(figsize=(12, 5))
        margins = {"left": 0.06, "right": 0.985, "top": 0.86, "bottom": 0.29, "wspace": 0.08}
        windowed, *by_seat = figure.subplots(1, 3, sharey=True, gridspec_kw=margins)
        for outcome in OUTCOMES:
            draw(windowed, f"{outcome}_rate", outcome)
        windowed.set_title(f"Training: the last {counted(window, 'game')}, exploration included")
        style.share_axis(windowed, "share of games")
        for seat, axes in enumerate(by_seat):
            for outcome in ("win", "loss", "invalid"):
                draw(axes, f"exact/{SEATS[seat]}/{outcome}", outcome)
            style.draw_ceilings(axes, seat)
            kind = "Estimated" if estimated else "Exact"
            axes.set_title(f"{kind}: its policy against random, {SEATS[seat]} seat")
        for axes in figure.axes:
            style.episode_axis(axes)
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)

        over = f"Means of {seeds:,} seeds; bands hold the middle 95% of single runs."
        notes = [over if seeds > 1 else "One seed.", "The ceiling is the most wins possible."]
        figure.suptitle(textwrap.shorten(title, 120, placeholder=" …"), fontsize=12)
        figure.text(0.5, 0.02, " ".join([*notes, second_seat_note()]), ha="center", color="#444444")
        figure.savefig(path, dpi=110, pil_kwargs={"compress_level": 3})
