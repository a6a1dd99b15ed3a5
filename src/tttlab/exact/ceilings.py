"""The best that any policy can do against a random player, or against another."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tttlab.game.fieldsets import random_policy
from tttlab.game.solver import minimax_values, seat_value
from tttlab.game.tables import LOSS, WIN, Game, Integers, Policy, batches, tables_of


class Ceilings(NamedTuple):
    most_wins: float
    most_wins_unbeaten: float  # among the policies that keep the seat's value
    wins_minus_losses: float


def best_response(
    game: Game, seat: int, *, loss: float, unbeaten: bool = False, opponent: Policy | None = None
) -> tuple[float, Integers]:
    """The highest mean result, with a win worth 1 and a loss `loss`, and the moves that get it."""
    tables = tables_of(game)
    worth = 1.0 * (tables.outcome[:, seat] == WIN) + loss * (tables.outcome[:, seat] == LOSS)
    worth[tables.forfeit + seat] = -1e9  # so that no invalid move is ever the best
    worth[tables.forfeit + 1 - seat] = 1.0
    moves = np.zeros(tables.open, np.uint8)
    for rows in reversed(list(batches(game))):
        following = worth.take(tables.successor[rows, : game.moves])
        if tables.mover[rows.start] != seat:
            chances = random_policy(game, rows) if opponent is None else opponent[rows]
            worth[rows] = (following * chances).sum(axis=1)
            continue
        if unbeaten:
            # Positions with no such move get a low value; the other moves never lead to them.
            following[minimax_values(game, rows) < seat_value(game, seat)] = -1e9
        moves[rows] = following.argmax(axis=1)
        worth[rows] = following[np.arange(len(following)), moves[rows]]
    return min(float(worth[0]), 1.0), moves


@cache
def ceilings(game: Game, seat: int) -> Ceilings:
    return Ceilings(
        most_wins=best_response(game, seat, loss=0.0)[0],
        most_wins_unbeaten=best_response(game, seat, loss=0.0, unbeaten=True)[0],
        wins_minus_losses=best_response(game, seat, loss=-1.0)[0],
    )
