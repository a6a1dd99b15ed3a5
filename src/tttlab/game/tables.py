"""Every position, numbered, and the rules as read-only arrays over those numbers.

Positions below OPEN have a player to move, and each comes before all that it leads to, so one
pass in either direction is a complete dynamic programme. Position 0 is the empty board.
"""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tttlab.game import rules
from tttlab.game.rules import FIELDS

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Policy = Floats
"""Move probabilities: a row per open position, a column per field."""

_Array = TypeVar("_Array", bound=NDArray[Any])

# How a game ends, as one player sees it.
OUTCOMES = ("win", "draw", "loss", "invalid", "opponent_invalid")
WIN, DRAW, LOSS, INVALID, OPPONENT_INVALID = range(len(OUTCOMES))

OFF_BOARD = FIELDS
"""The move of a player who names no field at all."""


def read_only(array: _Array) -> _Array:
    """Mark an array as constant: seeds share it instead of copying it."""
    array.flags.writeable = False
    return array


def prefetch(array: NDArray[Any], index: tuple[int, ...]) -> None:
    """Tell the processor that this entry will be needed soon. It changes no result."""


def _enumerate_boards() -> tuple[dict[str, list[str]], list[str]]:
    """Each open board with those that its free fields lead to, and the final boards."""
    in_play: dict[str, list[str]] = {}
    final: list[str] = []
    level = [rules.START]
    while level:
        for board in level:
            if rules.is_over(board):
                final.append(board)
            else:
                in_play[board] = [rules.after(board, field) for field in rules.free_fields(board)]
        level = sorted({after for board in level for after in in_play.get(board, ())})
    return in_play, final


_FOLLOWING, _FINAL_BOARDS = _enumerate_boards()
OPEN_BOARDS = list(_FOLLOWING)
ALL_BOARDS = OPEN_BOARDS + _FINAL_BOARDS
POSITION = {board: position for position, board in enumerate(ALL_BOARDS)}
OPEN = len(OPEN_BOARDS)

FORFEIT = len(ALL_BOARDS)
"""An invalid move by the first seat leads here, and one by the second to FORFEIT + 1."""

TURN = read_only(np.array([rules.turn(board) for board in OPEN_BOARDS], np.uint8))
MOVER = read_only((TURN % 2).astype(np.uint8))


def _successors() -> Integers:
    table = np.empty((OPEN, FIELDS + 1), np.uint16)
    table[:] = FORFEIT + MOVER[:, None].astype(np.uint16)
    free = np.array(OPEN_BOARDS).view("U1").reshape(OPEN, FIELDS) == rules.EMPTY
    table[:, :FIELDS][free] = [POSITION[after] for row in _FOLLOWING.values() for after in row]
    return table


def _outcomes() -> Integers:
    by_winner = {"X": (WIN, LOSS), "O": (LOSS, WIN), None: (DRAW, DRAW)}
    ended = [by_winner[rules.winner(board)] for board in _FINAL_BOARDS]
    forfeited = [(INVALID, OPPONENT_INVALID), (OPPONENT_INVALID, INVALID)]
    return np.array([(DRAW, DRAW)] * OPEN + ended + forfeited, np.uint8)


SUCCESSOR = read_only(_successors())
"""SUCCESSOR[position, move], for every field and OFF_BOARD. From OPEN up, the game is over."""

OUTCOME = read_only(_outcomes())
"""OUTCOME[position, seat], for a position in which the game is over."""

LEGAL = read_only(SUCCESSOR[:, :FIELDS] < FORFEIT)
