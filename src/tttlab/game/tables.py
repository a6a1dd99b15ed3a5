"""A game, and its tables: every position numbered, and the rules as read-only arrays.

Positions below `open` have a player to move, and each comes before all that it leads to, so one
pass in either direction is a complete dynamic programme. Position 0 is the start.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Policy = Floats
"""Move probabilities: a row per open position, a column per move."""

Rows = int | slice | Integers
"""Some positions."""
ALL = slice(None)

_Array = TypeVar("_Array", bound=NDArray[Any])

SEATS = ("first", "second")
# How a game ends, as one player sees it.
OUTCOMES = ("win", "draw", "loss", "invalid", "opponent_invalid")
WIN, DRAW, LOSS, INVALID, OPPONENT_INVALID = range(len(OUTCOMES))

MAX_MOVES = 64  # a set of moves is kept in one whole number
_ROWS_AT_ONCE = 1 << 15


class Tables(NamedTuple):
    rules: "Game"
    open: int  # from this position up, the game is over
    forfeit: int  # an invalid move by the first seat leads here, and one by the second to the next
    successor: Integers  # [open position, move], with a last column for naming no move at all
    outcome: Integers  # [position, seat], once the game is over
    turn: Integers  # [open position]: how many moves the longest way to it has
    mover: Integers  # [open position]: the seat that moves next
    free: Integers  # [open position]: the set of its legal moves
    worth: Integers  # [position]: 1, 0 or -1 for the first seat, if both play perfectly from here
    levels: Integers  # where each run of open positions with one turn and mover starts, and `open`


class Symmetries(NamedTuple):
    """For each position some equivalent ones. The first of them is the position itself."""

    images: Integers  # [symmetry, position]
    mappings: Integers  # [symmetry, position]: a row of `moves`
    moves: Integers  # [mapping, move]: what the move becomes in the image


class Game(ABC):
    """Two players, no chance and nothing hidden. Algorithms read only its tables."""

    name: str
    description: str
    moves: int  # how many there are. This number itself is the move of a player who names none
    longest: int  # no game has more moves
    alternates: bool  # the first seat starts, and the number of moves made tells whose turn it is

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        """It is equal for two games that agree move for move."""
        return self.name

    @property
    def move_names(self) -> list[int]:
        """The number by which users know each move, and then that for naming none."""
        return list(range(self.moves + 1))

    def named(self, moves: list[int] | None) -> list[int] | None:
        return moves and [self.move_names[move] for move in moves]

    @abstractmethod
    def build(self) -> Tables: ...

    @abstractmethod
    def texts(self, rows: Rows) -> list[str]:
        """These positions, each on one line."""

    @abstractmethod
    def position_of(self, text: str) -> int | None:
        """None for a text that no position has."""

    @abstractmethod
    def observe(self, rows: Rows, seats: int | Integers | None = None) -> NDArray[np.int8]:
        """The 0s and 1s that these seats see in these positions, and by default the movers."""

    @abstractmethod
    def symmetries(self) -> Symmetries | None: ...

    def layers(self) -> list[slice]:
        """Runs of open positions, which symmetric ones share, and those with a successor alike."""
        return [slice(0, tables_of(self).open)]

    def text(self, position: int) -> str:
        return self.texts(slice(position, position + 1))[0]

    def shown(self, position: int) -> str:
        """Its text for people, which may have several lines."""
        return self.text(position)

    @cached_property
    def boards(self) -> tuple[str, ...]:
        """The position that each row of a policy stands for."""
        return tuple(self.texts(slice(tables_of(self).open)))

    @cached_property
    def observations(self) -> NDArray[np.int8]:
        """What the player to move sees on each of `boards`."""
        return read_only(self.observe(slice(tables_of(self).open)))

    @cached_property
    def masks(self) -> NDArray[np.bool_]:
        """The legal moves on each of `boards`."""
        return read_only(legal(self))


def require_same_game(game: Game, who: str, other_game: Game, other: str) -> None:
    if game.key != other_game.key:
        differs = " as it was then, with other moves" if game.name == other_game.name else ""
        raise InputError(
            f"{who} plays {game}{differs}, and {other} plays {other_game}. Give both the same game."
        )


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
    return np.uint16 if count <= 1 << 16 else np.uint32 if count <= 1 << 32 else np.uint64


BUILD_PROGRESS: ContextVar[Callable[[str, float], None]] = ContextVar("build_progress")
"""Hears a text and the share done, whichever code is the first to need a game's tables."""


def show_progress(name: str, share: float) -> None:
    BUILD_PROGRESS.get(lambda text, share: None)(f"Building {name}", share)


OWNERS: dict[int, Game] = {}
"""The game to which each array of tables belongs, by the array's id."""


@cache
def tables_of(game: Game) -> Tables:
    """They are built once in a process, which takes seconds for millions of positions."""
    tables = game.build()
    for array in (each for each in tables if isinstance(each, np.ndarray)):
        OWNERS[id(array)] = game
        weakref.finalize(array, OWNERS.pop, id(array), None)  # a later array may get the same id
    return tables


def solved(
    game: Game, successor: Integers, turn: Integers, mover: Integers, results: Integers
) -> Tables:
    """The tables of these open positions. `results` are the first seat's in those that follow."""
    count, forfeit = len(successor), len(successor) + len(results)
    changes = np.flatnonzero((turn[1:] != turn[:-1]) | (mover[1:] != mover[:-1])) + 1
    starts = np.concatenate([[0], changes, [count]])
    worth = np.concatenate([np.zeros(count), results, [-1, 1]], dtype=np.int8, casting="unsafe")
    free = np.zeros(count, index_type(1 << game.moves))
    for rows in reversed(list(_batches(starts))):
        sign = -1 if mover[rows.start] else 1
        by_move = successor[rows, :-1].T.copy()  # NumPy is slow along short rows
        worth[rows] = sign * (sign * worth[by_move]).max(axis=0)
        for move, following in enumerate(by_move):
            free[rows] |= (following < forfeit).astype(free.dtype) << move
    outcome = np.array([(DRAW, DRAW), (WIN, LOSS), (LOSS, WIN)], np.uint8)[worth]
    outcome[:count] = DRAW
    outcome[forfeit:] = (INVALID, OPPONENT_INVALID), (OPPONENT_INVALID, INVALID)
    arrays = (successor, outcome, turn, mover, free, worth, starts)
    return Tables(game, count, forfeit, *map(read_only, arrays))


def policy_shape(game: Game) -> tuple[int, int]:
    return tables_of(game).open, game.moves


def legal(game: Game, rows: Rows = ALL) -> NDArray[np.bool_]:
    """Per open position and move."""
    tables = tables_of(game)
    return tables.successor[rows, : game.moves] < tables.forfeit


def legal_moves(game: Game, position: int) -> list[int]:
    moves: list[int] = np.flatnonzero(legal(game, position)).tolist()
    return moves


def levels(game: Game) -> list[slice]:
    """All open positions in order, in runs that have one turn and one mover."""
    return [slice(start, stop) for start, stop in pairwise(tables_of(game).levels.tolist())]


def batches(game: Game) -> Iterator[slice]:
    """The levels, in pieces that fit the processor's cache."""
    return _batches(tables_of(game).levels)


def _batches(starts: Integers) -> Iterator[slice]:
    for first, end in pairwise(starts.tolist()):
        for start in range(first, end, _ROWS_AT_ONCE):
            yield slice(start, min(start + _ROWS_AT_ONCE, end))
