"""A network's latest results by position, which hold until its weights change."""

from typing import NamedTuple

import numpy as np

from tttlab.game.tables import Floats, Integers

_SLOTS = 1 << 13


class Memo(NamedTuple):
    rows: Floats  # [slot, result]
    keys: Integers  # [slot]: the position, and above it the version of the weights
    version: Integers  # [0]

    def find(self, position: int) -> tuple[Floats, bool]:
        """The position's row, and whether it is filled. If not, the caller must fill it."""
        slot, key = position & _SLOTS - 1, self.version[0] << 32 | np.int64(position)
        is_filled, self.keys[slot] = self.keys[slot] == key, key
        return self.rows[slot], is_filled

    def forget(self) -> None:
        self.version[0] += 1

    def arrays_to_save(self) -> dict[str, Floats]:
        return {}


def new_memo(results: int) -> Memo:
    return Memo(np.zeros((_SLOTS, results)), np.zeros(_SLOTS, np.int64), np.ones(1, np.int64))
