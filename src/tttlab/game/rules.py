"""Games of marks in a row. A board is written as X, O and '.', row by row. X starts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.errors import InputError, SettingError, naming_typos
from tttlab.game.keys import SYMBOLS, Geometry, Keys, key_of
from tttlab.game.tables import (
    Game,
    Integers,
    Rows,
    Symmetries,
    Tables,
    batches,
    index_type,
    levels,
    show_progress,
    solved,
    tables_of,
)

EMPTY = "."
MARKS = "XO"

_MAX_FIELDS, _MAX_MOVES = 32, 16  # a board is kept in 64 bits
_MAX_POSITIONS = 10_000_000


class _Numbered(NamedTuple):
    tables: Tables
    keys: Keys  # [position]: its board
    starts: Integers  # [is over, turn]: the first such position. A last column holds the ends


@dataclass(frozen=True)
class Rules(Game):
    """Two players take turns to put a mark on a board, until it is full or holds a line."""

    rows: int = 3
    columns: int = 3
    line: int = 3  # this many marks in a row end the game
    gravity: bool = False  # a move names a column, and the mark falls to its lowest free field
    misere: bool = False  # whoever completes a line loses

    def __init_subclass__(cls) -> NoReturn:
        raise InputError(
            f"{cls.__name__} cannot change tttlab.Rules, whose methods no run would call. Write "
            "the game as a plain class of its own: see docs/own-game.md."
        )

    def __post_init__(self) -> None:
        for name in ("rows", "columns", "line"):
            number = checks.whole(f"game.{name}", getattr(self, name), 1, _MAX_FIELDS)
            object.__setattr__(self, name, number)
        checks.flag("game.gravity", self.gravity)
        checks.flag("game.misere", self.misere)
        if self.line > max(self.rows, self.columns):
            raise SettingError(
                f"game.line is {self.line}, and no such line fits on {self.rows}×{self.columns}."
            )
        moves = self.columns if self.gravity else self.fields
        vars(self).update(moves=moves, longest=self.fields, alternates=True)
        if self.fields > _MAX_FIELDS or moves > _MAX_MOVES:
            raise self._too_large(f"{self.fields} fields and {moves} moves")

    def _too_large(self, size: str) -> InputError:
        return InputError(
            f"The game {self} has {size}. tttlab holds a game whole in memory, so the limits are "
            f"{_MAX_FIELDS} fields, {_MAX_MOVES} moves and {_MAX_POSITIONS:,} positions. "
            "Choose a smaller board."
        )

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A pickle leaves out what is cached, which may be millions of boards."""
        return Rules, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def name(self) -> str:  # type: ignore[override]
        """Its name in MARKS_GAMES, or else one that spells it out. `as_game` reads both."""
        for name, game in MARKS_GAMES.items():
            if game == self:
                return name
        variants = [f"_{name}" for name in ("gravity", "misere") if getattr(self, name)]
        return f"{self.rows}x{self.columns}_line{self.line}{''.join(variants)}"

    @property
    def description(self) -> str:  # type: ignore[override]
        board = f"{self.rows}×{self.columns}{' with gravity' if self.gravity else ''}"
        return f"{board}, {self.line} in a row {'loses' if self.misere else 'wins'}"

    @cached_property
    def fields(self) -> int:
        return self.rows * self.columns

    @cached_property
    def lines(self) -> tuple[tuple[int, ...], ...]:
        """The fields of each row, column and diagonal that ends the game."""
        found, steps = [], range(self.line)
        for (down, right), row, column in product(
            ((0, 1), (1, 0), (1, 1), (1, -1)), range(self.rows), range(self.columns)
        ):
            cells = [(row + n * down, column + n * right) for n in steps]
            if all(r < self.rows and 0 <= c < self.columns for r, c in cells):
                found.append(tuple(r * self.columns + c for r, c in cells))
        return tuple(dict.fromkeys(found))

    @cached_property
    def _geometry(self) -> Geometry:
        # With gravity a move takes its column's lowest free field. Without, it has only one.
        targets = [range(move, self.fields, self.moves)[::-1] for move in range(self.moves)]
        return Geometry(self.fields, self.lines, targets)

    def field_of(self, board: str, move: int) -> int:
        """The field that a move takes. For an invalid move, the taken field that it names."""
        return next(
            (field for field in self._geometry.targets[move] if board[field] == EMPTY), move
        )

    def grid(self, cells: Sequence[Any]) -> list[Sequence[Any]]:
        return [cells[at : at + self.columns] for at in range(0, self.fields, self.columns)]

    @cache  # noqa: B019 - equal rules share their tables, which last as long as the process
    def _numbered(self) -> _Numbered:
        found, count = [], 0
        for level in self._geometry.levels():
            if (count := count + len(level.keys)) > _MAX_POSITIONS:
                raise self._too_large(f"more than {count:,} positions")
            found.append(level)
            show_progress(self.name, len(found) / (self.fields + 1) / 3)
        sizes = np.array([[(each.over == over).sum() for each in found] for over in (False, True)])
        starts = np.pad(sizes.cumsum(axis=1), [(0, 0), (1, 0)])
        starts[1] += starts[0, -1]

        successor = np.empty((starts[0, -1], self.moves + 1), index_type(count + 2))
        for turn, rows in enumerate(self._geometry.successors(found, starts)):
            successor[starts[0, turn] : starts[0, turn + 1]] = rows
            show_progress(self.name, (1 + 2 * starts[0, turn + 1] / len(successor)) / 3)
        turns = np.repeat(np.arange(len(found), dtype=np.uint8), sizes[0])
        # A line on a board with an odd number of marks is the first seat's.
        signs = [(-1) ** (turn + 1 + self.misere) for turn in range(len(found))]
        results = [
            each.completed[each.over] * np.int8(s) for each, s in zip(found, signs, strict=True)
        ]
        keys = np.concatenate([each.keys[each.over == over] for over in (0, 1) for each in found])
        tables = solved(self, successor, turns, turns % 2, np.concatenate(results))
        return _Numbered(tables, keys, starts)

    def build(self) -> Tables:
        return self._numbered().tables

    def layers(self) -> list[slice]:
        return levels(self)

    def board_bytes(self, rows: Rows) -> NDArray[np.bytes_]:
        cells = self._geometry.cells(np.asarray(self._numbered().keys[rows]))
        return np.frombuffer(SYMBOLS.encode(), np.uint8)[cells].view(f"S{self.fields}").ravel()

    def texts(self, rows: Rows) -> list[str]:
        return [board.decode() for board in self.board_bytes(rows).tolist()]

    def text(self, position: int) -> str:
        key = int(self._numbered().keys[position])
        return "".join([SYMBOLS[key >> shift & 3] for shift in range(2 * self.fields - 2, -1, -2)])

    def shown(self, position: int) -> str:
        return "\n".join(" ".join(row) for row in self.grid(self.text(position)))

    def position_of(self, text: str) -> int | None:
        if len(text) != self.fields or text.strip(SYMBOLS):
            return None
        (_, keys, starts), key, marks = self._numbered(), key_of(text), turn(text)
        for start, stop in starts[:, marks : marks + 2].tolist():
            position = int(start + keys[start:stop].searchsorted(key))
            if position < stop and keys[position] == key:
                return position
        return None

    def observe(self, rows: Rows, seats: int | Integers | None = None) -> NDArray[np.int8]:
        """By row and column, a seat's own marks and then the other's."""
        cells = self._geometry.cells(np.asarray(self._numbered().keys[rows]))
        movers = np.count_nonzero(cells, axis=-1) % 2
        own = 2 - np.asarray(movers if seats is None else seats, np.uint8)[..., None]
        planes = np.stack([cells == own, cells == 3 - own], axis=-1).view(np.int8)
        return np.reshape(planes, (*cells.shape[:-1], self.rows, self.columns, 2))

    @cache  # noqa: B019
    def symmetries(self) -> Symmetries:
        """The ways to turn or mirror the board. With gravity it can only be mirrored."""
        grid, tables = np.arange(self.moves).reshape(-1, self.columns), tables_of(self)
        turned = [np.rot90(each, turns) for each in (grid, grid.T) for turns in range(4)]
        sources = np.array(
            [*{tuple(e.flat): e.ravel() for e in turned if e.shape == grid.shape}.values()]
        )
        images = np.zeros((len(sources), len(tables.outcome)), tables.successor.dtype)
        for image, moves in zip(images, sources, strict=True):
            for rows in batches(self):
                image[tables.successor[rows][:, moves]] = tables.successor[image[rows], :-1]
        images = images[:, : tables.forfeit]
        mappings = np.broadcast_to(np.arange(len(sources), dtype=np.uint16)[:, None], images.shape)
        return Symmetries(images, mappings, np.argsort(sources, axis=1))


Rules.__init__ = naming_typos(Rules.__init__)  # type: ignore[method-assign]

TICTACTOE = Rules()
MARKS_GAMES = {
    "tictactoe": TICTACTOE,
    "misere": Rules(misere=True),
    "three_by_four": Rules(3, 4),
    "connect_three": Rules(4, 4, 3, gravity=True),
    "connect_four": Rules(4, 5, 4, gravity=True),
    "four_by_four": Rules(4, 4, 4),
}


def turn(board: str) -> int:
    """How many moves have been made. Seat `turn % 2` moves next."""
    return len(board) - board.count(EMPTY)


def free_fields(board: str) -> list[int]:
    return [field for field, mark in enumerate(board) if mark == EMPTY]
