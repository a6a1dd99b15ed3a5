"""Recognises a board by its shape, wherever a program keeps it, and writes one like it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.conventions import BOARD_FORMS, BY_NAMES, NUMBERED, Cells, Marks
from tttlab.game.tictactoe import FIELDS
from tttlab.usercode.reach import MISSING, attributes, is_users, is_users_object
from tttlab.usercode.stubs import Button

Path = tuple[str, ...]
"""A variable, and the attributes that lead on from it."""

_DEPTH = 4
_PRINTED_CELL = re.compile(r"'([^']*)'|(None)|(-?\d+)\.?0?")


def _outline(board: Any) -> tuple[Any, ...]:
    if isinstance(board, np.ndarray):
        return board.squeeze().shape, board.dtype.kind == "f"
    last = next(reversed(board.values() if isinstance(board, dict) else board))
    is_row = type(last) in (list, tuple)
    kind = dict if isinstance(board, dict) else type(board)
    return kind, len(board), is_row, isinstance(last[-1] if is_row else last, Button)


_FORMS_BY_OUTLINE = defaultdict(list)
_PRINTED = [name for name in BOARD_FORMS if name.startswith("printed")]
for _name, _form in BOARD_FORMS.items():
    if not _form.own_plane_first and _name not in _PRINTED:
        _blank = _form.write([" " if _form.holds is str else 0] * FIELDS)
        _FORMS_BY_OUTLINE[_outline(_blank)].append(_name)


def _plain(cell: Any) -> Any:
    """The cell as a Python value that equals itself."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, float):
        if math.isnan(cell):
            return math.nan
        return int(cell) if cell.is_integer() else cell
    if cell is not None and not isinstance(cell, int | str | Enum):
        raise TypeError(cell)
    return cell


def _from_printed(text: str) -> tuple[str, Cells] | None:
    found = _PRINTED_CELL.findall(text)
    cells = [int(number) if number else None if none else mark for mark, none, number in found]
    if len(cells) != FIELDS:
        return None
    is_numeric = all(type(cell) is int for cell in cells)
    for name in _PRINTED:
        if (is_numeric or not BOARD_FORMS[name].holds) and BOARD_FORMS[name].write(cells) == text:
            return name, cells
    if is_numeric and str(floats := np.array(cells, float).tolist()) == text:
        return "printed-list", floats
    return None


def read_board(value: Any) -> tuple[str, Cells] | None:
    """The form and the nine cells of what may be a board."""
    if isinstance(value, str) and FIELDS < len(value) < 100:
        return _from_printed(value)
    if not isinstance(value, list | tuple | dict | str | np.ndarray):
        return None
    try:
        forms = _FORMS_BY_OUTLINE.get(_outline(value), ())
    except (StopIteration, IndexError):
        return None
    for form in forms:
        try:
            board = value.squeeze() if isinstance(value, np.ndarray) else value
            cells = [_plain(cell) for cell in BOARD_FORMS[form].read(board)]
        except (LookupError, TypeError, AttributeError):
            continue
        if len(cells) == FIELDS:
            return form, cells
    return None


def differing(these: Cells, those: Cells) -> list[int]:
    return [n for n in range(FIELDS) if [these[n]] != [those[n]]]  # in a list, NaN equals itself


def taken(cells: Cells, empty: Any) -> list[int]:
    return differing(cells, [Marks(None, None, empty).blank(n) for n in range(FIELDS)])


def likely_empty(cells: Cells) -> Any:
    """What most of the cells show, which early in a game is an empty field."""
    commonest = Counter(cells).most_common(1)[0][0]
    return min([commonest, *NUMBERED], key=lambda empty: len(taken(cells, empty)))


def marks_on(value: Any) -> list[int] | None:
    """The taken fields of a board early in a game. None if it is no board."""
    board = read_board(value)
    return taken(board[1], likely_empty(board[1])) if board else None


class Layout(NamedTuple):
    """How a bot is shown a position."""

    form: str
    marks: Marks
    like: Any = None  # a board of the program's own, for its keys, its slot 0 or its dtype

    def write(self, board: str) -> Any:
        form, cells = BOARD_FORMS[self.form], self.marks.cells(board)
        if isinstance(self.like, np.ndarray):
            plain, kind = np.array(cells), self.like.dtype
            if not kind.hasobject and not (kind.kind in "iuf" and plain.dtype.kind in "iuf"):
                kind = np.result_type(kind, plain)
            return np.array(cells, kind).reshape(self.like.shape)
        written = form.write(cells)
        if form.has_spare:
            written[0] = self.marks.blank(-1) if self.like is None else self.like[0]
        if self.form == BY_NAMES:
            return dict(zip(self.like, cells, strict=True))
        if isinstance(self.like, dict):  # a bot that goes through it depends on its order
            return {key: written[key] for key in self.like}
        return written


def members(thing: Any) -> Mapping[str, Any]:
    """What lies one attribute further on, in the user's objects, classes and modules."""
    if is_users_object(thing):
        return attributes(thing)
    if isinstance(thing, type | ModuleType) and is_users(thing):
        return vars(thing)
    if type(thing) is dict and len(thing) < 20 and all(type(key) is str for key in thing):
        return {} if read_board(thing) else thing
    return {}


def paths(variables: Mapping[str, Any]) -> Iterator[tuple[Path, Any]]:
    """Each variable and each attribute of one, nearest first."""
    queue: list[tuple[Path, Mapping[str, Any]]] = [((), variables)]
    seen = set()
    for path, holder in queue:
        for name, value in list(holder.items()):
            if not name.startswith("__"):
                yield (*path, name), value
                if len(path) < _DEPTH - 1 and id(value) not in seen and (inner := members(value)):
                    seen.add(id(value))
                    queue.append(((*path, name), inner))


def value_at(variables: Mapping[str, Any], path: Path) -> Any:
    value = variables.get(path[0], MISSING)
    for name in path[1:]:
        value = members(value).get(name, MISSING)
    return value
