"""Which positions and moves are the same by one of a game's symmetries."""

from functools import cache, reduce

import numpy as np

from tttlab import checks
from tttlab.errors import SettingError
from tttlab.game.tables import ALL, Game, Integers, Rows, Symmetries, read_only, tables_of


def symmetries_of(game: Game) -> Symmetries:
    if (found := game.symmetries()) is None:
        raise SettingError(
            f"symmetry needs the game's symmetries, and {game} has none. Give its class a method "
            "symmetries(position), or set symmetry=false."
        )
    return found


@cache
def position_classes(game: Game) -> Integers:
    """For each position, the lowest one that is the same up to symmetry, and has its mover."""
    tables, images = tables_of(game), symmetries_of(game).images
    kinds = np.concatenate([tables.mover, tables.worth[tables.open : tables.forfeit] + 3])
    classes, before = images[0], images[0][:0]
    while not np.array_equal(classes, before):  # a game need not list all that are equivalent
        classes = (before := classes).copy()
        for image in images[1:]:
            np.minimum(classes, before[image], out=classes, where=kinds[image] == kinds)
    return read_only(np.asarray(classes))


def move_classes(game: Game, rows: Rows = ALL) -> Integers:
    """A label per open position and move, equal for symmetric moves."""
    (images, mappings, moves), count = symmetries_of(game), tables_of(game).open
    labels = (
        image[:count][rows, None].astype(np.int32) * game.moves
        + moves.astype(np.int32)[its[:count][rows]]
        for image, its in zip(images, mappings, strict=True)
    )
    return np.asarray(reduce(np.minimum, labels))


def wherever_possible(symmetry: object, game: Game) -> bool:
    """For a learner that uses symmetry by default, and so must do without on a game with none."""
    return checks.flag("symmetry", symmetry) and game.symmetries() is not None
