"""A position as numbers that a learner can generalise over."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tttlab.game.fieldsets import bits, first
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game, Integers, batches, read_only, tables_of

_WORD = 32


class Features(NamedTuple):
    """The game's observation, flattened, and a last one that is always 1."""

    rules: Game
    size: int  # how many there are
    free: Integers  # [position]: the set of its legal moves
    words: Integers  # [position, word]: a bit for each but that one, the last first

    def at(self, position: int, feature: int) -> int:
        """A feature's value, which is 0 or 1."""
        if feature == self.size - 1:
            return 1
        bit = self.size - 2 - feature
        return int(self.words[position, bit // _WORD]) >> bit % _WORD & 1

    def list_present(self, position: int, out: Integers) -> int:
        """Write the features that are 1 to `out`, and return their number."""
        count = 0
        for number in range(self.words.shape[1]):
            word = bits(self.words[position, number])
            while word:
                out[count] = self.size - 2 - _WORD * number - first(word)
                count += 1
                word &= word - 1
        out[count] = self.size - 1
        return count + 1


@cache
def _features(game: Game) -> Features:
    tables, size = tables_of(game), game.observe(0).size
    packed = np.zeros((tables.forfeit, -(-size // _WORD) * 4), np.uint8)
    for rows in [*batches(game), slice(tables.open, tables.forfeit)]:
        backwards = game.observe(rows).reshape(-1, size)[:, ::-1]
        packed[rows, : -(-size // 8)] = np.packbits(backwards, axis=1, bitorder="little")
    return Features(game, size + 1, tables.free, read_only(packed.view("<u4")))


def new_features(game: GameLike = TICTACTOE) -> Features:
    return _features(as_game(game))
