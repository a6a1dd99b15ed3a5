"""A game's solution: what each move is worth when both sides play perfectly from then on."""

from functools import cache

import numpy as np

from tttlab.game.tables import (
    ALL,
    Floats,
    Game,
    Integers,
    Rows,
    batches,
    legal,
    read_only,
    tables_of,
)


def minimax_values(game: Game, rows: Rows = ALL) -> Floats:
    """Per open position and move, for the mover: 1 wins, 0 draws, -1 loses, -inf is invalid."""
    tables = tables_of(game)
    sign = np.where(tables.mover[rows], np.int8(-1), np.int8(1))[..., None]
    reached = sign * tables.worth[tables.successor[rows, : game.moves]]
    return np.where(legal(game, rows), reached, np.float64(-np.inf))


def seat_value(game: Game, seat: int) -> int:
    """1 if that seat wins by force, 0 if the game is a draw, and -1 if it loses by force."""
    first = int(tables_of(game).worth[0])
    return -first if seat else first


@cache
def distances(game: Game) -> Integers:
    """Per position that is won by force, its moves left if the winner hurries and the loser not."""
    tables = tables_of(game)
    left = np.zeros(len(tables.worth), np.int16)
    for rows in reversed(list(batches(game))):
        values, moves = minimax_values(game, rows), 1 + left[tables.successor[rows, :-1]]
        left[rows] = moves[np.arange(len(moves)), (values / moves).argmax(axis=1)]
    return read_only(left)
