"""Which positions and moves are the same once the board is turned or mirrored."""

from functools import cache

import numpy as np

from tttlab.game.rules import Rules
from tttlab.game.tables import ALL, Integers, Rows, batches, read_only, tables_of


def symmetries(game: Rules) -> list[Integers]:
    """For each way to turn or mirror the board, the move from which each move takes its mark."""
    # With gravity the moves are a single row, which can only be mirrored.
    grid = np.arange(game.moves).reshape(-1, game.columns)
    turned = [np.rot90(each, turns) for each in (grid, grid.T) for turns in range(4)]
    distinct = dict.fromkeys(tuple(each.flat) for each in turned if each.shape == grid.shape)
    return [np.array(each) for each in distinct]


@cache
def _images(game: Rules) -> Integers:
    """A row per symmetry: the position into which it turns each position."""
    tables = tables_of(game)
    images = np.zeros((len(symmetries(game)), len(tables.outcome)), tables.successor.dtype)
    for image, sources in zip(images, symmetries(game), strict=True):
        for rows in batches(game):
            image[tables.successor[rows][:, sources]] = tables.successor[image[rows], : game.moves]
    return images[:, : tables.forfeit]


@cache
def position_classes(game: Rules) -> Integers:
    """For each position, the lowest one that is the same up to symmetry."""
    return read_only(np.asarray(_images(game).min(axis=0)))


def move_classes(game: Rules, rows: Rows = ALL) -> Integers:
    """A label per open position and move, equal for symmetric moves."""
    images = _images(game)[:, : tables_of(game).open][:, rows].astype(np.int32)
    labels = images[0, ..., None] * game.moves + np.arange(game.moves, dtype=np.int32)
    for image, sources in zip(images[1:], symmetries(game)[1:], strict=True):
        targets = np.argsort(sources).astype(np.int32)
        np.minimum(labels, image[..., None] * game.moves + targets, out=labels)
    return np.asarray(labels)
