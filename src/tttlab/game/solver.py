"""The game's solution: what each move is worth when both sides play perfectly from then on."""

from functools import cache

import numpy as np

from tttlab.game.rules import FIELDS
from tttlab.game.tables import (
    LEGAL,
    LOSS,
    MOVER,
    OPEN,
    OUTCOME,
    SUCCESSOR,
    TURN,
    WIN,
    Floats,
    read_only,
)


@cache
def minimax_values() -> Floats:
    """Per position and field, for the mover: 1 wins, 0 draws, -1 loses, -inf is taken."""
    for_first = (OUTCOME[:, 0] == WIN).astype(np.float64) - (OUTCOME[:, 0] == LOSS)
    values = np.empty((OPEN, FIELDS))
    for turn in reversed(range(FIELDS)):
        rows = np.flatnonzero(turn == TURN)
        sign = 1.0 - 2.0 * MOVER[rows]
        reached = sign[:, None] * for_first[SUCCESSOR[rows, :FIELDS]]
        values[rows] = np.where(LEGAL[rows], reached, -np.inf)
        for_first[rows] = sign * values[rows].max(axis=1)
    return read_only(values + 0.0)  # adding zero turns -0.0 into 0.0
