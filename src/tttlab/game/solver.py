"""A game's solution: what each move is worth when both sides play perfectly from then on."""

import numpy as np

from tttlab.game.rules import Rules
from tttlab.game.tables import ALL, Floats, Rows, legal, tables_of


def minimax_values(game: Rules, rows: Rows = ALL) -> Floats:
    """Per open position and move, for the mover: 1 wins, 0 draws, -1 loses, -inf is invalid."""
    tables = tables_of(game)
    sign = np.where(tables.mover[rows], np.int8(-1), np.int8(1))[..., None]
    reached = sign * tables.worth[tables.successor[rows, : game.moves]]
    return np.where(legal(game, rows), reached, np.float64(-np.inf))


def seat_value(game: Rules, seat: int) -> int:
    """1 if that seat wins by force, 0 if the game is a draw, and -1 if it loses by force."""
    first = int(tables_of(game).worth[0])
    return -first if seat else first
