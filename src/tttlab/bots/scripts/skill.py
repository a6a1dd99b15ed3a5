"""How well a reading makes a bot play. That is evidence for a rule, and none for a learner."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tttlab.game.tables import WIN, Floats, read_only
from tttlab.game.tictactoe import LEGAL, MINIMAX_VALUES, MOVER, OUTCOME, SUCCESSOR

_SIGMAS = 3.0
_ODDS = 2.5
"""A bot that only blocks looks, with the marks swapped, twice as good: like one that only wins."""


@cache
def right_moves() -> NDArray[np.bool_]:
    """Per position and field: it wins at once if any move does, and else is as good as any."""
    values = MINIMAX_VALUES
    wins = LEGAL & (OUTCOME[SUCCESSOR[:, :-1], MOVER[:, None]] == WIN)
    best = values == values.max(axis=1, keepdims=True)
    return read_only(np.asarray(np.where(wins.any(axis=1, keepdims=True), wins, best), np.bool_))


def is_clearly_better(these: Floats, those: Floats) -> bool:
    """A paired test on how right two readings were, question by question."""
    gains = these - those
    if gains.sum() <= _SIGMAS * np.sqrt((gains**2).sum()):
        return False
    return bool(gains[gains > 0].sum() >= _ODDS * -gains[gains < 0].sum())
