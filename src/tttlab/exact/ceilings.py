"""The best that any policy can do against a random player."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import FIELDS
from tttlab.game.solver import minimax_values
from tttlab.game.tables import LEGAL, LOSS, MOVER, OUTCOME, SUCCESSOR, TURN, WIN, Policy


class Ceilings(NamedTuple):
    most_wins: float
    most_wins_unbeaten: float  # among the policies that never lose
    wins_minus_losses: float


def best_response(seat: int, *, loss: float, unbeaten: bool = False) -> tuple[float, Policy]:
    """The highest mean result, with a win worth 1 and a loss `loss`, and a policy that gets it."""
    worth = 1.0 * (OUTCOME[:, seat] == WIN) + loss * (OUTCOME[:, seat] == LOSS)
    allowed = minimax_values() >= 0 if unbeaten else LEGAL
    policy = np.zeros(LEGAL.shape)
    for turn in reversed(range(FIELDS)):
        rows = np.flatnonzero(turn == TURN)
        following = worth[SUCCESSOR[rows, :FIELDS]]
        if MOVER[rows[0]] == seat:
            # Positions with no allowed move get a low value; allowed moves never lead to them.
            following = np.where(allowed[rows], following, -1e9)
            policy[rows, following.argmax(axis=1)] = 1.0
            worth[rows] = following.max(axis=1)
        else:
            worth[rows] = (following * RANDOM_POLICY[rows]).sum(axis=1)
    return float(worth[0]), policy


@cache
def ceilings(seat: int) -> Ceilings:
    return Ceilings(
        most_wins=best_response(seat, loss=0.0)[0],
        most_wins_unbeaten=best_response(seat, loss=0.0, unbeaten=True)[0],
        wins_minus_losses=best_response(seat, loss=-1.0)[0],
    )
