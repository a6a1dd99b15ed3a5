"""Boards of marks as whole numbers, so that the rules apply to millions of them at once.

A key has two bits for each field, field 0 highest. Keys sort as the boards' texts do.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.game.tables import Integers, index_type

Keys = NDArray[np.uint64]

SYMBOLS = ".OX"
"""What a field's two bits stand for. Those of a seat's mark are 2 - seat."""


class Level(NamedTuple):
    """The positions that have the same number of marks."""

    keys: Keys  # sorted
    over: NDArray[np.bool_]
    completed: NDArray[np.bool_]  # the last move made a line


class Geometry(NamedTuple):
    fields: int
    lines: Sequence[Sequence[int]]  # the fields of each line that ends the game
    targets: Sequence[Sequence[int]]  # for each move, the fields of which it takes the first free

    def _bits(self, field: int, value: int) -> np.uint64:
        return np.uint64(value << 2 * (self.fields - 1 - field))

    def cells(self, keys: Keys) -> NDArray[np.uint8]:
        """A row for each key, with each field's index in SYMBOLS."""
        unpacked = np.empty((*keys.shape, self.fields), np.uint8)
        for field in range(self.fields):
            unpacked[..., field] = keys >> np.uint64(2 * (self.fields - 1 - field)) & np.uint64(3)
        return unpacked

    def _has_line(self, keys: Keys, seat: int) -> NDArray[np.bool_]:
        found = np.zeros(len(keys), np.bool_)
        for line in self.lines:
            marks = sum(self._bits(field, 2 - seat) for field in line)
            found |= keys & marks == marks
        return found

    def _played(self, keys: Keys, move: int, seat: int) -> tuple[NDArray[np.bool_], Keys]:
        """On which of these boards a move is legal, and the boards that it makes of those."""
        mark = np.zeros_like(keys)
        for field in reversed(self.targets[move]):
            mark[keys & self._bits(field, 3) == 0] = self._bits(field, 2 - seat)
        legal = mark > 0
        return legal, (keys | mark)[legal]

    def levels(self) -> Iterator[Level]:
        keys, moves = np.zeros(1, np.uint64), range(len(self.targets))
        for turn in range(self.fields + 1):
            completed = self._has_line(keys, 1 - turn % 2)
            over = completed | (turn == self.fields)
            yield Level(keys, over, completed)
            in_play = keys[~over]
            keys = np.concatenate([self._played(in_play, move, turn % 2)[1] for move in moves])
            keys.sort()
            keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])  # unique is slower

    def successors(self, levels: list[Level], starts: Integers) -> Iterator[Integers]:
        """Each level's rows of `Tables.successor`. `starts` is by being over, and by turn."""
        forfeit = int(starts[1, -1])
        kind = index_type(forfeit + 2)
        for turn, (level, following) in enumerate(pairwise(levels)):
            numbers = np.empty(len(following.keys), kind)
            for over in (False, True):
                numbers[following.over == over] = np.arange(*starts[int(over), turn + 1 : turn + 3])
            in_play = level.keys[~level.over]
            by_move = np.full((len(self.targets) + 1, len(in_play)), forfeit + turn % 2, kind)
            for move in range(len(self.targets)):
                allowed, made = self._played(in_play, move, turn % 2)
                by_move[move, allowed] = numbers[following.keys.searchsorted(made)]
            yield by_move.T


def key_of(board: str) -> np.uint64:
    return np.uint64(int(board.translate(str.maketrans(SYMBOLS, "012")), 4))
