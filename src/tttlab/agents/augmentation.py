"""Shows a network one of a position's symmetric images, drawn at random, in place of it."""

from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Rng
from tttlab.game.symmetry import symmetries_of
from tttlab.game.tables import Game, Integers, read_only


class Augmentation(NamedTuple):
    """The fields of the game's Symmetries. Without symmetry there are no images."""

    images: Integers
    mappings: Integers
    moves: Integers

    def draw(self, position: int, rng: Rng) -> tuple[int, Integers]:
        """An image, and what each move becomes there."""
        if not len(self.images):
            return int(np.int64(position)), self.moves[0]
        n = int(rng.random() * len(self.images))
        return int(np.int64(self.images[n, position])), self.moves[self.mappings[n, position]]


def new_augmentation(game: Game, symmetry: bool) -> Augmentation:
    none = np.zeros((0, 0), np.uint16)
    wanted = checks.flag("symmetry", symmetry)
    arrays = symmetries_of(game) if wanted else (none, none, np.arange(game.moves)[None])
    return Augmentation(*map(read_only, arrays))
