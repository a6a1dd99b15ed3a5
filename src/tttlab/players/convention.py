"""How a function wants its board, and how it names its move. The user says so, in flags."""

import ast
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from tttlab import checks
from tttlab.errors import InputError
from tttlab.game.rules import EMPTY, MARKS, Rules
from tttlab.game.tables import SEATS

Cells = list[Any]


def _rows(cells: Cells, columns: int) -> list[Cells]:
    return [cells[start : start + columns] for start in range(0, len(cells), columns)]


def _planes(cells: Cells, columns: int) -> Any:
    grid: Any = np.array(_rows(cells, columns))
    return np.stack([grid == 1, grid == -1], axis=-1).astype(np.int8)


BOARD_FORMS: dict[str, Callable[[Cells, int], Any]] = {
    "list": lambda cells, _: cells,
    "rows": _rows,
    "list-of-ten": lambda cells, _: [None, *cells],
    "tuple": lambda cells, _: tuple(cells),
    "tuple-rows": lambda cells, columns: tuple(map(tuple, _rows(cells, columns))),
    "string": lambda cells, _: "".join(map(str, cells)),
    "dict-0-8": lambda cells, _: dict(enumerate(cells)),
    "dict-1-9": lambda cells, _: dict(enumerate(cells, 1)),
    "dict-of-digits": lambda cells, _: {str(n): cell for n, cell in enumerate(cells, 1)},
    "dict-of-pairs": lambda cells, columns: {divmod(n, columns): c for n, c in enumerate(cells)},
    "array": lambda cells, _: np.array(cells),
    "array-3x3": lambda cells, columns: np.array(_rows(cells, columns)),
    "float-array": lambda cells, _: np.array(cells, float),
    "float-array-3x3": lambda cells, columns: np.array(_rows(cells, columns), float),
    "printed-list": lambda cells, _: str(cells),
    "printed-tuple": lambda cells, _: str(tuple(cells)),
    "printed-array": lambda cells, _: str(np.array(cells)),
    "printed-float-array": lambda cells, _: str(np.array(cells, float)),
    "planes": _planes,
    "planes-first": lambda cells, columns: np.moveaxis(_planes(cells, columns), -1, 0),
    "pettingzoo": lambda cells, columns: {
        "observation": _planes(cells, columns),
        "action_mask": (np.array(cells) == 0).astype(np.int8),
    },
}
"""Each makes a board from its cells, row by row, and the number of columns."""
_OF_PLANES = ("planes", "planes-first", "pettingzoo")

MOVE_FORMS: dict[str, Callable[[int, int, Rules], Any]] = {
    "0-8": lambda row, column, game: row * game.columns + column,
    "1-9": lambda row, column, game: row * game.columns + column + 1,
    "keypad": lambda row, column, game: (game.rows - 1 - row) * game.columns + column + 1,
    "row-column": lambda row, column, _: (row, column),
    "row-column-from-1": lambda row, column, _: (row + 1, column + 1),
    "column-row": lambda row, column, _: (column, row),
    "column-row-from-1": lambda row, column, _: (column + 1, row + 1),
}
"""What each calls a field."""
WRITTEN, NEW_BOARD = "written", "new-board"
"""Two more forms of answer: a mark written into the board, and the board after the move."""

SKIP = "skip"
CHOICES = {
    "board": tuple(BOARD_FORMS),
    "moves": (*MOVE_FORMS, WRITTEN, NEW_BOARD),
    "seats": (*SEATS, "both"),
    "ties": ("random", "lowest", "highest"),
}


class Numbered(NamedTuple):
    """An empty field that shows its own number."""

    start: int
    kind: type


_NAMED_MARKS: dict[str, Any] = {"space": " ", "nothing": "", "comma": ",", "none": None} | {
    f"{name}-from-{start}": Numbered(start, kind)
    for name, kind in (("digits", str), ("numbers", int))
    for start in (0, 1)
}


def _mark(name: str) -> Any:
    """The mark that a flag names."""
    if (name := name.strip() or name).lower() in _NAMED_MARKS:
        return _NAMED_MARKS[name.lower()]
    if name.startswith("text:"):
        return name.removeprefix("text:").replace("~", " ")
    try:
        value = ast.literal_eval(name)
    except (ValueError, SyntaxError):
        return name
    return value if isinstance(value, int | float | str) else name


class Marks(NamedTuple):
    """Those that a bot sees in one seat."""

    own: Any
    other: Any
    empty: Any

    def cells(self, board: str, seat: int) -> Cells:
        marks = {MARKS[seat]: self.own, MARKS[1 - seat]: self.other, EMPTY: self.empty}
        if isinstance(empty := self.empty, Numbered):
            numbers = enumerate(board, empty.start)
            return [empty.kind(n) if mark == EMPTY else marks[mark] for n, mark in numbers]
        return [marks[mark] for mark in board]


@dataclass(frozen=True)
class Convention:
    """Each field is the flag of that name."""

    board: str = "list"
    marks: str = "X,O,space"  # that which starts, the other, and the empty field
    plays: str | None = None  # its own mark, or one for each seat
    moves: str = "0-8"
    seats: str = "both"
    set: Mapping[str, object] = field(default_factory=dict)
    ties: str = "random"  # this and the next are for a live dict
    missing: float | str | None = None
    everywhere: bool = False  # no flag: ask it also on boards to which its own moves never lead

    def __post_init__(self) -> None:
        for name, options in CHOICES.items():
            checks.one_of(name, getattr(self, name), options)
        marks = [_mark(name) for name in str(self.marks).split(",")]
        if len(marks) != 3 or len({*marks}) != 3:
            raise InputError(
                f"marks must name both marks and the empty field, as in X,O,space or 1,-1,0, "
                f"not {self.marks!r}."
            )
        if len(own := self._own_marks()) > 2 or not all(each in marks[:2] for each in own):
            raise InputError(
                f"plays must be one of the two marks in {self.marks}, or one for each seat, not "
                f"{self.plays!r}."
            )
        if "float" in self.board and not all(isinstance(each, int | float) for each in marks):
            raise InputError(f"The board {self.board} needs numbers as marks, such as 1,-1,0.")
        if self.missing not in (None, SKIP):
            checks.number("missing", self.missing, -(10**9), 10**9, otherwise=f", or {SKIP}")
        if not isinstance(self.set, Mapping):
            raise InputError(f"set must be a dict such as {{'epsilon': 0}}, not {self.set!r}.")

    def _own_marks(self) -> list[Any]:
        names = str(self.marks).split(",")[:2] if self.plays is None else str(self.plays).split(",")
        return [_mark(name) for name in names]

    def marks_in(self, seat: int) -> Marks:
        if self.board in _OF_PLANES:
            return Marks(1, -1, 0)
        first, second, empty = map(_mark, self.marks.split(","))
        own = self._own_marks()[-seat]
        return Marks(own, second if own == first else first, empty)

    @property
    def wanted_seats(self) -> list[int]:
        return [seat for seat, name in enumerate(SEATS) if self.seats in ("both", name)]

    def flags(self) -> str:
        """Those that differ from the default, as they are typed."""
        stated = [
            (each.name, value)
            for each in fields(self)
            if each.name not in ("set", "everywhere")
            and (value := getattr(self, each.name)) != each.default
        ]
        stated += [("set", f"{name}={value}") for name, value in self.set.items()]
        return " ".join(
            f"--{name}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"
            for name, value in stated
        )

    def moves_by_name(self, game: Rules) -> dict[Any, int]:
        """With gravity a number is a column, and a pair is any field of one."""
        name_of = MOVE_FORMS.get(self.moves, MOVE_FORMS["0-8"])
        is_pair = isinstance(name_of(0, 0, game), tuple)
        count = game.fields if is_pair else game.moves
        return {name_of(*divmod(n, game.columns), game): n % game.moves for n in range(count)}


def cells_of(board: Any) -> Cells:
    """The cells of a board in any of the forms that hold them one by one."""
    if isinstance(board, Mapping):
        return list(board.values())
    items: Sequence[Any] = board.tolist() if hasattr(board, "tolist") else board
    rows = (item if isinstance(item, list | tuple) else [item] for item in items)
    return [cell for row in rows for cell in row]


def move_name(answer: Any) -> Any:
    """A whole number or a pair of them, whatever their types, and otherwise None."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if isinstance(answer, list | tuple):
        parts = tuple(map(move_name, answer))
        return parts[0] if len(parts) == 1 else parts
    if isinstance(answer, str):
        return int(answer) if answer.strip().isdecimal() else None
    is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
    return int(answer) if is_number and float(answer).is_integer() else None
