"""The figure that every run stores."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tttlab.game.rules import SEATS, Rules
from tttlab.game.tables import OUTCOMES
from tttlab.reporting.colours import OUTCOME_COLOURS
from tttlab.reporting.labels import OUTCOME_NAMES, ceiling_labels, ceiling_note, counted
from tttlab.reporting.sketch import Curve, Panel, sketch
from tttlab.reporting.statistics import middle_range

if TYPE_CHECKING:
    import pandas as pd


def save_learning_curve(
    game: Rules, curves: "pd.DataFrame", title: str, window: int, path: Path
) -> None:
    """`window` counts the games behind each windowed rate. With 0 those get no panel."""
    # In a stopped run some seeds got further than others. Show what all of them reached.
    _, reached = np.unique(curves["seed"], return_counts=True)
    episodes = curves["episode"].to_numpy()[: reached.min()]
    seeds, shown = len(reached), np.isin(curves["episode"], episodes)
    estimated = "exact/estimated" in curves and bool(curves["exact/estimated"].any())

    def lines(metric: str, outcomes: tuple[str, ...]) -> list[Curve]:
        drawn = []
        for outcome in outcomes:
            values = curves[metric.format(outcome)].to_numpy()[shown].reshape(seeds, -1)
            if outcome in ("win", "loss") or (values > 0).any():
                name, colour = OUTCOME_NAMES[outcome], OUTCOME_COLOURS[outcome]
                drawn.append(Curve(name, colour, values.mean(axis=0), middle_range(values)))
        return drawn

    panels = []
    if window and "win_rate" in curves:
        heading = f"Training: the last {counted(window, 'game')}, exploration included"
        panels.append(Panel(heading, lines("{}_rate", OUTCOMES), {}))
    for seat, name in enumerate(SEATS):
        heading = f"{'Estimated' if estimated else 'Exact'}: its policy against random, {name} seat"
        exact = lines(f"exact/{name}/{{}}", ("win", "loss", "invalid"))
        panels.append(Panel(heading, exact, ceiling_labels(game, seat)))

    over = f"Means of {seeds:,} seeds; bands hold the middle 95% of single runs."
    note = f"{over if seeds > 1 else 'One seed.'}\nThe ceiling is the most wins possible."
    image = sketch(" ".join(title.split()), episodes, panels, f"{note} {ceiling_note(game)}")
    image.save(path, "PNG", compress_level=1)
