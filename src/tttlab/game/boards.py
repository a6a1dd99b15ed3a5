"""From a position's number to its board, as text or as planes, and back."""

import numpy as np
from numpy.typing import NDArray

from tttlab.game.keys import SYMBOLS, cells, key_of
from tttlab.game.rules import MARKS, Rules, turn
from tttlab.game.tables import Rows, tables_of


def _cells(game: Rules, rows: Rows | None) -> NDArray[np.uint8]:
    tables = tables_of(game)
    return cells(game, np.asarray(tables.keys[slice(tables.open) if rows is None else rows]))


def board_bytes(game: Rules, rows: Rows | None = None) -> NDArray[np.bytes_]:
    """The boards of these positions, or of all open ones."""
    symbols = np.frombuffer(SYMBOLS.encode(), np.uint8)
    return symbols[_cells(game, rows)].view(f"S{game.fields}").ravel()


def boards_of(game: Rules, rows: Rows | None = None) -> list[str]:
    """The boards of these positions, or of all open ones."""
    return [board.decode() for board in board_bytes(game, rows).tolist()]


def board_of(game: Rules, position: int) -> str:
    key = int(tables_of(game).keys[position])
    return "".join(SYMBOLS[key >> shift & 3] for shift in range(2 * game.fields - 2, -1, -2))


def position_of(game: Rules, board: str) -> int | None:
    """None for a board that cannot occur in this game."""
    if len(board) != game.fields or board.strip(SYMBOLS):
        return None
    tables, key, marks = tables_of(game), key_of(board), turn(board)
    for start, stop in tables.starts[:, marks : marks + 2].tolist():
        position = int(start + tables.keys[start:stop].searchsorted(key))
        if position < stop and tables.keys[position] == key:
            return position
    return None


def observations_of(
    game: Rules, rows: Rows | None = None, seat: int | None = None
) -> NDArray[np.int8]:
    """By row and column, the marks of `seat` and then the other's. By default the mover's."""
    fields = _cells(game, rows)
    seats = np.count_nonzero(fields, axis=-1) % 2 if seat is None else seat
    codes = np.array([[SYMBOLS.index(mark) for mark in each] for each in (MARKS, MARKS[::-1])])
    planes = fields[..., None] == codes.astype(np.uint8)[seats][..., None, :]
    return np.reshape(planes.view(np.int8), (*fields.shape[:-1], game.rows, game.columns, 2))
