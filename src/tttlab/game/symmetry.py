"""Which positions and moves are the same once the board is turned or mirrored."""

from functools import cache

import numpy as np

from tttlab.game.rules import FIELDS, SIDE
from tttlab.game.tables import ALL_BOARDS, OPEN, POSITION, Integers, read_only

_GRID = np.arange(FIELDS).reshape(SIDE, SIDE)
SYMMETRIES = [np.rot90(grid, turns).ravel() for grid in (_GRID, _GRID.T) for turns in range(4)]
"""For each way to turn or mirror a board, the field from which each field takes its mark."""


@cache
def _images() -> Integers:
    """A row per symmetry: the position into which it turns each position."""
    marks = np.array(ALL_BOARDS).view("U1").reshape(-1, FIELDS)
    turned = (marks.take(fields, axis=1).view(f"U{FIELDS}").ravel() for fields in SYMMETRIES)
    return np.array([[POSITION[board] for board in boards.tolist()] for boards in turned])


@cache
def position_classes() -> Integers:
    """A label per position, equal for symmetric positions."""
    return read_only(np.asarray(_images().min(axis=0)))


@cache
def move_classes() -> Integers:
    """A label per open position and field, equal for symmetric moves."""
    targets = np.argsort(SYMMETRIES, axis=1)
    labels = _images()[:, :OPEN, None] * FIELDS + targets[:, None, :]
    return read_only(np.asarray(labels.min(axis=0)))
