"""The rules of a game, on boards written as X, O and '.', row by row from the top. X starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.errors import InputError, SettingError, naming_typos, suggest

EMPTY = "."
MARKS = "XO"
SEATS = ("first", "second")

MAX_FIELDS = 32  # a board is kept in 64 bits
MAX_MOVES = 16  # and a set of moves in 16
MAX_POSITIONS = 10_000_000


@dataclass(frozen=True)
class Rules:
    """Two players take turns to put a mark on a board, until it is full or holds a line."""

    rows: int = 3
    columns: int = 3
    line: int = 3  # this many marks in a row end the game
    gravity: bool = False  # a move names a column, and the mark falls to its lowest free field
    misere: bool = False  # whoever completes a line loses

    def __post_init__(self) -> None:
        for name in ("rows", "columns", "line"):
            number = checks.whole(f"game.{name}", getattr(self, name), 1, MAX_FIELDS)
            object.__setattr__(self, name, number)
        checks.flag("game.gravity", self.gravity)
        checks.flag("game.misere", self.misere)
        if self.line > max(self.rows, self.columns):
            raise SettingError(
                f"game.line is {self.line}, and no such line fits on {self.rows}×{self.columns}."
            )
        if self.fields > MAX_FIELDS or self.moves > MAX_MOVES:
            raise self.too_large(f"{self.fields} fields and {self.moves} moves")

    def too_large(self, size: str) -> InputError:
        return InputError(
            f"The game {self} has {size}. tttlab holds a game whole in memory, so the limits are "
            f"{MAX_FIELDS} fields, {MAX_MOVES} moves and {MAX_POSITIONS:,} positions. "
            "Choose a smaller board."
        )

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A pickle leaves out what is cached, which may be millions of boards."""
        return Rules, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def name(self) -> str:
        """Its name in GAMES, or else one that spells it out. `as_game` reads both."""
        for name, game in GAMES.items():
            if game == self:
                return name
        variants = [f"_{name}" for name in ("gravity", "misere") if getattr(self, name)]
        return f"{self.rows}x{self.columns}_line{self.line}{''.join(variants)}"

    @property
    def description(self) -> str:
        board = f"{self.rows}×{self.columns}{' with gravity' if self.gravity else ''}"
        return f"{board}, {self.line} in a row {'loses' if self.misere else 'wins'}"

    @cached_property
    def fields(self) -> int:
        return self.rows * self.columns

    @cached_property
    def moves(self) -> int:
        """How many there are. This number itself is the move of a player who names none."""
        return self.columns if self.gravity else self.fields

    @property
    def start(self) -> str:
        return EMPTY * self.fields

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

    def targets(self, move: int) -> range:
        """The fields that a move may take. It takes the first that is free."""
        if self.gravity:
            return range(move, self.fields, self.columns)[::-1]
        return range(move, move + 1)

    def legal_moves(self, board: str) -> list[int]:
        # A column has room if its top field is free, which has the column's number.
        return free_fields(board[: self.moves])

    def field_of(self, board: str, move: int) -> int:
        """The field that a move takes. For an invalid move, the taken field that it names."""
        return next((field for field in self.targets(move) if board[field] == EMPTY), move)

    def after(self, board: str, move: int, mark: str | None = None) -> str:
        """The board after a move, by the player whose turn it is unless `mark` is given."""
        field = self.field_of(board, move)
        return board[:field] + (mark or MARKS[turn(board) % 2]) + board[field + 1 :]

    def _completed(self, board: str) -> str | None:
        """The mark that has a line."""
        for line in self.lines:
            mark = board[line[0]]
            if mark != EMPTY and mark == board[line[-1]] and all(board[f] == mark for f in line):
                return mark
        return None

    def winner(self, board: str) -> str | None:
        mark = self._completed(board)
        return MARKS.replace(mark, "") if mark and self.misere else mark

    def is_over(self, board: str) -> bool:
        return EMPTY not in board or self._completed(board) is not None

    def threats(self, board: str, mark: str) -> list[int]:
        """The moves with which `mark` would win at once."""
        moves = self.legal_moves(board)
        return [move for move in moves if self.winner(self.after(board, move, mark)) == mark]

    def grid(self, cells: Sequence[str]) -> list[Sequence[str]]:
        return [cells[at : at + self.columns] for at in range(0, self.fields, self.columns)]

    # The tables are built from the rules, so these three import them late.

    @cached_property
    def boards(self) -> tuple[str, ...]:
        """The board that each row of a policy stands for."""
        from tttlab.game.boards import boards_of

        return tuple(boards_of(self))

    @cached_property
    def observations(self) -> NDArray[np.int8]:
        """On each of `boards`, the marks of the player to move, and then the other's."""
        from tttlab.game.boards import observations_of
        from tttlab.game.tables import read_only

        return read_only(observations_of(self))

    @cached_property
    def masks(self) -> NDArray[np.bool_]:
        """The legal moves on each of `boards`."""
        from tttlab.game.tables import legal, read_only

        return read_only(legal(self))


Rules.__init__ = naming_typos(Rules.__init__)  # type: ignore[method-assign]

TICTACTOE = Rules()
GAMES = {
    "tictactoe": TICTACTOE,
    "misere": Rules(misere=True),
    "three_by_four": Rules(3, 4),
    "connect_three": Rules(4, 4, 3, gravity=True),
    "connect_four": Rules(4, 5, 4, gravity=True),
    "four_by_four": Rules(4, 4, 4),
}


def as_game(game: object) -> Rules:
    """Rules as they are, or those of a name."""
    if isinstance(game, Rules):
        return game
    if isinstance(game, str) and game in GAMES:
        return GAMES[game]
    if spelt := re.fullmatch(r"(\d\d?)x(\d\d?)_line(\d\d?)(_gravity)?(_misere)?", str(game)):
        rows, columns, line, gravity, misere = spelt.groups()
        return Rules(int(rows), int(columns), int(line), bool(gravity), bool(misere))
    raise SettingError(
        f"game must be a tttlab.Rules or one of {', '.join(GAMES)}, not {str(game)[:40]!r}."
        + suggest(str(game), GAMES)
    )


def require_same_game(game: Rules, who: str, other_game: Rules, other: str) -> None:
    if game != other_game:
        raise InputError(
            f"{who} plays {game}, and {other} plays {other_game}. Give both the same game."
        )


def turn(board: str) -> int:
    """How many moves have been made. Seat `turn % 2` moves next."""
    return len(board) - board.count(EMPTY)


def free_fields(board: str) -> list[int]:
    return [field for field, mark in enumerate(board) if mark == EMPTY]
