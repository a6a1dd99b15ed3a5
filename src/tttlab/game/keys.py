"""Boards as whole numbers, so that the rules apply to millions of them at once.

A key has two bits for each field, field 0 highest. Keys sort as the boards' texts do.
"""

import numpy as np
from numpy.typing import NDArray

from tttlab.game.rules import EMPTY, MARKS, Rules

Keys = NDArray[np.uint64]

SYMBOLS = EMPTY + MARKS[::-1]
"""What a field's two bits stand for."""


def _bits(game: Rules, field: int, value: int) -> np.uint64:
    return np.uint64(value << 2 * (game.fields - 1 - field))


def key_of(board: str) -> np.uint64:
    return np.uint64(int(board.translate(str.maketrans(SYMBOLS, "012")), 4))


def cells(game: Rules, keys: Keys) -> NDArray[np.uint8]:
    """A row for each key, with each field's index in SYMBOLS."""
    unpacked = np.empty((*keys.shape, game.fields), np.uint8)
    for field in range(game.fields):
        unpacked[..., field] = keys >> np.uint64(2 * (game.fields - 1 - field)) & np.uint64(3)
    return unpacked


def has_line(game: Rules, keys: Keys, seat: int) -> NDArray[np.bool_]:
    found = np.zeros(len(keys), np.bool_)
    for line in game.lines:
        marks = sum(_bits(game, field, SYMBOLS.index(MARKS[seat])) for field in line)
        found |= keys & marks == marks
    return found


def played(game: Rules, keys: Keys, move: int, seat: int) -> tuple[NDArray[np.bool_], Keys]:
    """On which of these boards a move is legal, and the boards that it makes of those."""
    mark = np.zeros_like(keys)
    for field in reversed(game.targets(move)):
        mark[keys & _bits(game, field, 3) == 0] = _bits(game, field, SYMBOLS.index(MARKS[seat]))
    legal = mark > 0
    return legal, (keys | mark)[legal]
