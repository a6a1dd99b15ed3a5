"""The ways in which people write a board, its marks and a move. A new way is a new row."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tttlab.game import rules
from tttlab.game.tictactoe import FIELDS, SIDE
from tttlab.usercode.stubs import Button

Cells = list[Any]


def _rows(cells: Cells) -> list[Cells]:
    return [cells[:3], cells[3:6], cells[6:]]


def _planes(cells: Cells) -> Any:
    grid = np.array(cells).reshape(SIDE, SIDE)
    return np.stack([grid == 1, grid == -1], axis=-1).astype(np.int8)


def _observation(cells: Cells) -> dict[str, Any]:
    return {"observation": _planes(cells), "action_mask": (np.array(cells) == 0).astype(np.int8)}


def _from_rows(board: Any) -> Cells:
    return [cell for row in board for cell in row]


class BoardForm(NamedTuple):
    write: Callable[[Cells], Any]
    read: Callable[[Any], Cells] = list
    holds: type | None = None  # the only kind of mark that it can hold
    of_buttons: bool = False
    own_plane_first: bool = False  # it is made from the marks 1 (own), -1 and 0, and no others
    has_spare: bool = False  # slot 0 is no field

    def can_show(self, marks: "Marks") -> bool:
        cells = [marks.own, marks.other, marks.blank(0)]
        if self.own_plane_first:
            return cells == [1, -1, 0]
        if self.holds is not None:
            if any(type(cell) is not self.holds for cell in cells):
                return False
            if "" in cells and not self.of_buttons:
                return False
        return len(set(cells)) == 3


def _grid(kind: type | None) -> Callable[[Cells], Any]:
    return lambda cells: np.array(cells, kind).reshape(SIDE, SIDE)


def _dict(keys: Sequence[Any]) -> BoardForm:
    return BoardForm(
        lambda cells: dict(zip(keys, cells, strict=True)), lambda board: [board[k] for k in keys]
    )


_FROM_ONE = range(1, FIELDS + 1)
_PAIRS = [divmod(field, SIDE) for field in range(FIELDS)]
BY_NAMES = "dict-of-names"
"""Its keys, such as "top-L" or "a1", are those of the script's own board, in their order."""

BOARD_FORMS = {
    "list": BoardForm(list),
    "rows": BoardForm(_rows, _from_rows),
    "list-of-ten": BoardForm(lambda cells: [None, *cells], _dict(_FROM_ONE).read, has_spare=True),
    "dict-1-9": _dict(_FROM_ONE),
    "dict-0-8": _dict(range(FIELDS)),
    "dict-of-digits": _dict([str(number) for number in _FROM_ONE]),
    "dict-of-pairs": _dict(_PAIRS),
    BY_NAMES: BoardForm(lambda cells: dict(enumerate(cells)), lambda board: list(board.values())),
    "tuple": BoardForm(tuple),
    "tuple-rows": BoardForm(lambda cells: tuple(map(tuple, _rows(cells))), _from_rows),
    "string": BoardForm("".join, holds=str),
    "array": BoardForm(np.array),
    "array-3x3": BoardForm(_grid(None), _from_rows),
    "float-array": BoardForm(lambda cells: np.array(cells, float), holds=int),
    "float-array-3x3": BoardForm(_grid(float), _from_rows, holds=int),
    "printed-list": BoardForm(str),
    "printed-tuple": BoardForm(lambda cells: str(tuple(cells))),
    "printed-array": BoardForm(lambda cells: str(np.array(cells)), holds=int),
    "printed-float-array": BoardForm(lambda cells: str(np.array(cells, float)), holds=int),
    "planes": BoardForm(_planes, own_plane_first=True),
    "planes-first": BoardForm(
        lambda cells: np.moveaxis(_planes(cells), -1, 0), own_plane_first=True
    ),
    "pettingzoo": BoardForm(_observation, own_plane_first=True),
}


def _of_buttons(form: BoardForm) -> BoardForm:
    return BoardForm(
        lambda cells: form.write([Button(cell) for cell in cells]),
        lambda board: [button.text for button in form.read(board)],
        holds=str,
        of_buttons=True,
    )


BOARD_FORMS |= {
    f"{name}-of-buttons": _of_buttons(BOARD_FORMS[name])
    for name in ("list", "rows", "dict-of-pairs")
}


@dataclass(frozen=True)
class Numbered:
    """An empty field that shows its own number."""

    start: int
    kind: type

    def __repr__(self) -> str:
        return f"{'digits' if self.kind is str else 'numbers'}-from-{self.start}"


MARK_PAIRS: list[tuple[Any, Any]] = [
    ("X", "O"),
    ("x", "o"),
    (1, -1),
    (1, 2),
    (1, 0),
    ("1", "2"),
    ("1", "0"),
    ("X", "0"),
    ("x", "0"),
    (True, False),
]
"""In each pair, the mark that usually starts comes first."""

NUMBERED = [Numbered(start, kind) for kind in (str, int) for start in (1, 0)]
EMPTIES: list[Any] = [" ", 0, None, "", ".", "-", "_", "0", "*", "#", -1, 2, *NUMBERED]


class Marks(NamedTuple):
    own: Any
    other: Any
    empty: Any

    def blank(self, field: int) -> Any:
        empty = self.empty
        return empty.kind(empty.start + field) if isinstance(empty, Numbered) else empty

    def cells(self, board: str) -> Cells:
        """One of tttlab's boards, for the player who is to move on it."""
        seat = rules.turn(board) % 2
        marks = {rules.MARKS[seat]: self.own, rules.MARKS[1 - seat]: self.other}
        return [marks[mark] if mark in marks else self.blank(n) for n, mark in enumerate(board)]


def mark_name(mark: Any) -> str:
    """How a mark is printed, and typed in a flag."""
    if isinstance(mark, str):
        names = {" ": "space", "": "nothing", ",": "comma"}
        is_plain = mark == mark.strip() and not mark.lstrip("-").isdigit()
        return names.get(mark, mark if is_plain else f"text:{mark.replace(' ', '~')}")
    return str(mark)


def named_mark(name: str) -> Any:
    for mark in (*EMPTIES, ","):
        if name.lower() == mark_name(mark).lower():
            return mark
    try:
        return ast.literal_eval(name)
    except (ValueError, SyntaxError):
        return name[5:].replace("~", " ") if name.startswith("text:") else name


MOVE_FORMS: dict[str, Sequence[Any]] = {
    "0-8": range(FIELDS),
    "1-9": _FROM_ONE,
    "row-column": _PAIRS,
    "row-column-from-1": [(row + 1, column + 1) for row, column in _PAIRS],
    "column-row": [(column, row) for row, column in _PAIRS],
    "column-row-from-1": [(column + 1, row + 1) for row, column in _PAIRS],
    "keypad": [7, 8, 9, 4, 5, 6, 1, 2, 3],
}
"""What each field is called."""

WRITTEN, NEW_BOARD, KEY = "written", "new-board", "key"
"""More forms of answer: a mark written into the board, the board after the move, and a name."""

FIELD_OF = {form: {name: n for n, name in enumerate(names)} for form, names in MOVE_FORMS.items()}


def move_name(move: Any) -> Any:
    """A whole number or a pair of them, whatever their types, and otherwise None."""
    if type(move) is int:
        return move
    if isinstance(move, str):
        if move.strip("0123456789 ,()[]"):
            return None
        digits = tuple(int(each) for each in move if each in "0123456789")
        return digits[0] if len(digits) == 1 else digits or None
    if hasattr(move, "tolist"):
        move = move.tolist()
    if isinstance(move, list | tuple):
        parts = tuple(move_name(part) for part in move) if len(move) == 2 else (None,)
        return parts if all(type(part) is int for part in parts) else None
    is_whole = isinstance(move, int | float) and not isinstance(move, bool) and move in range(10)
    return int(move) if is_whole else None
