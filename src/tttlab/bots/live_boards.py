"""Recognises the board that a script keeps for its own game."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.conventions import BOARD_FORMS, BY_NAMES, NUMBERED, Marks
from tttlab.bots.reach import is_users
from tttlab.bots.roles import BOARD_NAMES, FREE_NAMES
from tttlab.bots.scenery import Button
from tttlab.game.tictactoe import FIELDS

_OTHER_BOARDS = re.compile("^_?(last|prev|old|empty|blank|init|start)")


class LiveBoard(NamedTuple):
    form: str
    empty: Any  # its commonest cell
    spare: Any  # what a list of ten has in slot 0, or the keys of a dict


def _outline(board: Any) -> tuple[Any, ...]:
    if isinstance(board, np.ndarray):
        return board.shape, board.dtype.kind == "f"
    last = list(board.values() if isinstance(board, dict) else board[-1:])[-1]
    is_row = type(last) in (list, tuple)
    return type(board), len(board), is_row, isinstance(last[-1] if is_row else last, Button)


_OUTLINES = {
    name: _outline(form.write([" " if form.holds is str else 0] * FIELDS))
    for name, form in BOARD_FORMS.items()
    if not form.own_plane_first and not name.startswith("printed")
}


def live_board(name: str, value: Any) -> LiveBoard | None:
    is_named = bool(BOARD_NAMES.search(name.lower())) and not FREE_NAMES.search(name.lower())
    if _OTHER_BOARDS.search(name.lower()) or (isinstance(value, dict) and len(value) > FIELDS + 1):
        return None
    if not isinstance(value, list | dict | np.ndarray) and not (
        is_named and isinstance(value, str | tuple)
    ):
        return None
    for form, outline in _OUTLINES.items():
        try:
            if _outline(value) != outline:
                continue
            read = BOARD_FORMS[form].read(value)
            cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in read]
            (empty, count), *others = Counter(cells).most_common()
        except (LookupError, TypeError, AttributeError):
            continue
        keys = list(value) if form == BY_NAMES else None
        spare = value[0] if BOARD_FORMS[form].has_spare else keys
        if len(cells) != FIELDS or (empty is not None and not _is_cell(empty)):
            return None
        if len(others) <= 2 and (is_named or count >= FIELDS - 1):
            return LiveBoard(form, int(empty) if isinstance(empty, float) else empty, spare)
        for numbered in NUMBERED if is_named else ():
            if sum(Marks(0, 0, numbered).blank(n) == cell for n, cell in enumerate(cells)) > 6:
                return LiveBoard(form, numbered, spare)
    return None


def _is_cell(cell: Any) -> bool:
    return isinstance(cell, int | float | str) or hasattr(type(cell), "__members__")


def holds_board(thing: Any, depth: int = 2) -> bool:
    """Whether it is an object of the user's with a board among its attributes, or theirs."""
    if isinstance(thing, type) or not is_users(type(thing)) or not hasattr(thing, "__dict__"):
        return False
    return any(
        live_board(name, value) or (depth > 1 and holds_board(value, depth - 1))
        for name, value in vars(thing).items()
    )
