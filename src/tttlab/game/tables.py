"""Every position of a game, numbered, and its rules as read-only arrays over those numbers.

Positions below `open` have a player to move, and each comes before all that it leads to, so one
pass in either direction is a complete dynamic programme. Position 0 is the empty board.
"""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tttlab.game.keys import Keys, has_line, played
from tttlab.game.rules import MAX_POSITIONS, Rules

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Policy = Floats
"""Move probabilities: a row per open position, a column per move."""

Rows = int | slice | Integers
"""Some positions."""
ALL = slice(None)

_Array = TypeVar("_Array", bound=NDArray[Any])

# How a game ends, as one player sees it.
OUTCOMES = ("win", "draw", "loss", "invalid", "opponent_invalid")
WIN, DRAW, LOSS, INVALID, OPPONENT_INVALID = range(len(OUTCOMES))

_ROWS_AT_ONCE = 1 << 15


class Tables(NamedTuple):
    rules: Rules
    open: int  # from this position up, the game is over
    forfeit: int  # an invalid move by the first seat leads here, and one by the second to the next
    successor: Integers  # [open position, move], with a last column for naming no move at all
    outcome: Integers  # [position, seat], once the game is over
    turn: Integers  # [open position]: how many moves have been made
    mover: Integers  # [open position]: the seat that moves next
    free: Integers  # [open position]: the set of its legal moves
    worth: Integers  # [position]: 1, 0 or -1 for the first seat, if both play perfectly from here
    keys: Keys  # [position below forfeit]: its board
    starts: Integers  # [is over, turn]: the first such position. A last column holds the ends


def read_only(array: _Array) -> _Array:
    """Mark an array as constant: seeds share it instead of copying it."""
    array.flags.writeable = False
    return array


def prefetch(array: NDArray[Any], index: tuple[int, ...]) -> None:
    """Tell the processor that this entry will be needed soon. It changes no result."""


def assume_width(array: NDArray[Any], width: int) -> None:
    """Tell the compiler how many columns an array has, so that it finds a row more quickly."""
    assert array.shape[1] == width


def index_type(count: int) -> type[np.unsignedinteger[Any]]:
    """The type for numbers below `count`. The narrower, the more of a table stays in the cache."""
    return np.uint16 if count <= 1 << 16 else np.uint32


BUILD_PROGRESS: ContextVar[Callable[[str, float], None]] = ContextVar("build_progress")
"""Hears a text and the share done, whichever code is the first to need a game's tables."""


@cache
def tables_of(game: Rules) -> Tables:
    """They are built once in a process, which takes seconds for millions of positions."""
    show = BUILD_PROGRESS.get(lambda text, share: None)
    return _build(game, lambda share: show(f"Building {game}", share))


def policy_shape(game: Rules) -> tuple[int, int]:
    return tables_of(game).open, game.moves


def legal(game: Rules, rows: Rows = ALL) -> NDArray[np.bool_]:
    """Per open position and move."""
    tables = tables_of(game)
    return tables.successor[rows, : game.moves] < tables.forfeit


def levels(game: Rules) -> list[slice]:
    """The open positions with no mark, with one, and so on."""
    starts = tables_of(game).starts[0].tolist()
    return [slice(start, stop) for start, stop in pairwise(starts) if start < stop]


def batches(game: Rules) -> Iterator[slice]:
    """All open positions in order, in runs that have one turn and fit the processor's cache."""
    for level in levels(game):
        for start in range(level.start, level.stop, _ROWS_AT_ONCE):
            yield slice(start, min(start + _ROWS_AT_ONCE, level.stop))


class _Level(NamedTuple):
    """The positions that have the same number of marks."""

    keys: Keys  # sorted
    over: NDArray[np.bool_]
    completed: NDArray[np.bool_]  # the last move made a line


def _enumerate(game: Rules) -> Iterator[_Level]:
    keys, count = np.zeros(1, np.uint64), 0
    for turn in range(game.fields + 1):
        if (count := count + len(keys)) > MAX_POSITIONS:
            raise game.too_large(f"more than {count:,} positions")
        completed = has_line(game, keys, 1 - turn % 2)
        over = completed | (turn == game.fields)
        yield _Level(keys, over, completed)
        in_play = keys[~over]
        keys = np.concatenate([played(game, in_play, m, turn % 2)[1] for m in range(game.moves)])
        keys.sort()
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])  # np.unique is slower


def _build(game: Rules, on_progress: Callable[[float], None]) -> Tables:
    found = []
    for level in _enumerate(game):
        found.append(level)
        on_progress(len(found) / (game.fields + 1) / 3)
    sizes = np.array([[(level.over == over).sum() for level in found] for over in (False, True)])
    starts = np.pad(sizes.cumsum(axis=1), [(0, 0), (1, 0)])
    starts[1] += starts[0, -1]
    open_count, forfeit = starts[:, -1].tolist()

    turns = np.repeat(np.arange(len(found), dtype=np.uint8), sizes[0])
    successor = np.empty((open_count, game.moves + 1), index_type(forfeit + 2))
    free = np.zeros(open_count, np.uint16)
    worth = np.zeros(forfeit + 2, np.int8)
    worth[forfeit:] = -1, 1

    # Backwards, so that all that a position leads to has its number and its worth already.
    numbers = np.empty(0, successor.dtype)
    for turn, level in reversed(list(enumerate(found))):
        rows, ended = (slice(*starts[over, turn : turn + 2]) for over in (0, 1))
        seat, sign = turn % 2, (-1) ** turn
        worth[ended] = level.completed[level.over] * (sign if game.misere else -sign)
        in_play = level.keys[~level.over]
        if len(in_play):
            by_move = np.full((game.moves + 1, len(in_play)), forfeit + seat, successor.dtype)
            for move in range(game.moves):
                allowed, made = played(game, in_play, move, seat)
                by_move[move, allowed] = numbers[found[turn + 1].keys.searchsorted(made)]
                free[rows] |= allowed.astype(np.uint16) << move
            successor[rows] = by_move.T
            worth[rows] = sign * np.max([sign * worth[each] for each in by_move], axis=0)
        numbers = np.empty(len(level.keys), successor.dtype)
        numbers[~level.over], numbers[level.over] = np.r_[rows], np.r_[ended]
        on_progress(1 - 2 / 3 * rows.start / open_count)

    outcome = np.array([(DRAW, DRAW), (WIN, LOSS), (LOSS, WIN)], np.uint8)[worth]
    outcome[:open_count] = DRAW
    outcome[forfeit:] = (INVALID, OPPONENT_INVALID), (OPPONENT_INVALID, INVALID)
    keys = np.concatenate([each.keys[each.over == over] for over in (0, 1) for each in found])
    arrays = (successor, outcome, turns, turns % 2, free, worth, keys, starts)
    return Tables(game, open_count, forfeit, *map(read_only, arrays))
