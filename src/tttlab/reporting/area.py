"""`area/METRIC`, the mean of a metric over the episodes of a run: how soon a learner gets good."""

import numpy as np

from tttlab.game.tables import Floats, Integers

AREA = "area/"


def area(episodes: Integers, curves: Floats) -> Floats:
    """Each curve's mean from the first to the last of two or more checkpoints.

    `curves` has a column for each checkpoint, and straight lines join them.
    """
    return np.asarray(np.trapezoid(curves, episodes) / np.ptp(episodes))
