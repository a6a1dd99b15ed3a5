"""A position as numbers that a learner can generalise over."""

from typing import NamedTuple

import numpy as np

from tttlab.game.fieldsets import first
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.tables import Integers, tables_of


class Features(NamedTuple):
    """Two for each field: it holds the mover's mark, or the other's. A last one is always 1."""

    rules: Rules
    size: int  # how many there are
    free: Integers  # [position]: the set of its legal moves
    keys: Integers
    turn: Integers

    def at(self, position: int, feature: int) -> int:
        """A feature's value, which is 0 or 1."""
        if feature == self.size - 1:
            return 1
        return int(self.keys[position]) >> self._bit(position, feature) & 1

    def list_present(self, position: int, out: Integers) -> int:
        """Write the features that are 1 to `out`, and return their number."""
        key, marks = int(self.keys[position]), int(self.turn[position])
        for n in range(marks):
            out[n] = self._bit(position, first(key))
            key &= key - 1
        out[marks] = self.size - 1
        return marks + 1

    def _bit(self, position: int, feature: int) -> int:
        """The bit of a board's key that holds a feature, or the feature that a bit holds."""
        return (self.size - 2 - feature) ^ (int(self.turn[position]) & 1)


def new_features(game: Rules | str = TICTACTOE) -> Features:
    tables = tables_of(game := as_game(game))
    keys = tables.keys.view(np.int64)  # numba makes floats of sums of signed and unsigned numbers
    return Features(game, 2 * game.fields + 1, tables.free, keys, tables.turn)
