import numpy as np
import pytest

from tttlab.game.rules import TICTACTOE
from tttlab.reporting.analysis import analyse
from tttlab.reporting.groups import Collection, Group, Part, label
from tttlab.tracking.run import FINISHED, Run
from tttlab.training.checkpoints import EXACT, RATES


@pytest.fixture
def group():
    """Makes a group from each seed's curve, or its final value, which every metric then has."""

    def make(values, episodes=(1, 10), metrics=RATES + EXACT, game=TICTACTOE, **settings):
        values = np.array(values, float)
        if values.ndim == 1:
            values = np.outer(values, np.linspace(1, 0.5, len(episodes))[::-1])
        run = Run("0" * 32, "1", "run", FINISHED, 0, "", {"seed": "0"}, {}, {})
        curves = dict.fromkeys(metrics, values)
        part = Part(run, np.arange(len(values)), np.array(episodes), curves)
        settings = {key.replace("__", "."): str(value) for key, value in settings.items()}
        return Group({"agent": "qlearn", "window": "10"} | settings, [part], game)

    return make


@pytest.fixture
def analysed():
    """The analysis of groups of one game."""

    def make(groups, *arguments):
        label(groups)
        (analysis,) = analyse(Collection("tttlab", groups, []), *arguments)
        return analysis

    return make
