"""From a table in any layout to what it says about each board, still in its own marks."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tttlab.bots.conventions import move_name
from tttlab.bots.reading import Unreadable
from tttlab.bots.tables.keys import Key, base_three, literal, split_key
from tttlab.game.tictactoe import FIELDS

CODES = 3**FIELDS
MOVES, MOVE_VALUES, POSITION_VALUES = "moves", "values of moves", "values of positions"
_COLUMNS = {2: "^q|value|score", 1: "move|action|^row$|^col(umn)?$"}
_NOT_VALUES = ("count", "visits", "n", "id", "index", "episode")


@dataclass
class Entries:
    kind: str
    rows: dict[tuple[Any, Any], Any] = field(default_factory=dict)
    """By cells and the mover's mark, if any: a move, a dict of values by move, or a value."""
    by_field: bool = False  # the moves are positions in a list
    coded: bool = False  # the boards were numbers in base 3, whose digits may run either way


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _from_array(array: Any) -> list[tuple[Key, Any]]:
    """Rows that training never touched are left out."""
    rows = np.nan_to_num(array.reshape(CODES, -1).astype(float), nan=-np.inf, neginf=-np.inf)
    if rows.shape[1] == 1:
        touched = rows[:, 0] != rows[-1, 0]  # the last board, nine of one mark, cannot occur
    else:
        touched = rows.max(axis=1) > rows.min(axis=1)
    values = rows[touched, 0] if rows.shape[1] == 1 else rows[touched]
    codes = np.flatnonzero(touched).tolist()
    return [((base_three(n), ()), row) for n, row in zip(codes, values.tolist(), strict=True)]


def _column_order(name: Any) -> tuple[int, int]:
    """The board, then the move, then the values. Numbered columns go by their number."""
    word = str(name).lower().rstrip("0123456789")
    number = str(name)[len(word) :]
    rank = next((rank for rank, names in _COLUMNS.items() if re.search(names, word)), 0)
    return (2 * bool(rank), int(number)) if number else (rank, -1)


def _as_lists(rows: list[Mapping[Any, Any]]) -> list[Any]:
    names = sorted((n for n in rows[0] if str(n).lower() not in _NOT_VALUES), key=_column_order)
    moves = [name for name in names if move_name(name) is not None]
    others = [name for name in names if name not in moves]
    if len(moves) == FIELDS and any(split_key(rows[0].get(name)) for name in others):
        return [[*map(row.get, others), {move: row.get(move) for move in moves}] for row in rows]
    return [[row.get(name) for name in names] for row in rows]


def _from_rows(rows: list[Any]) -> Iterable[tuple[Any, Any]]:
    """A board in one cell or in nine, and the rest after it."""
    rows = _as_lists(rows) if isinstance(rows[0], Mapping) else rows
    numbered = [str(row[0]).strip() for row in rows]
    if len(rows) > 3 and numbered in ([str(n + s) for n in range(len(rows))] for s in (0, 1)):
        rows = [row[1:] for row in rows]
    at = next((n for n, cell in enumerate(rows[0]) if split_key(cell)), None)
    for row in rows:
        board = row[:FIELDS] if at is None else row[at]
        rest = row[FIELDS:] if at is None else [*row[:at], *row[at + 1 :]]
        rest = [literal(cell) if isinstance(cell, str) else cell for cell in rest]
        if len(rest) >= FIELDS:
            yield (board, *rest[:-FIELDS]) if rest[:-FIELDS] else board, rest[-FIELDS:]
        else:
            yield (board, *rest[:-1]) if rest[:-1] else board, rest[-1] if rest else None


def _coded(key: Any) -> Key | None:
    code, *rest = key if isinstance(key, tuple) and key else (key,)
    code = int(code) if isinstance(code, str) and code.isdecimal() and len(code) < 6 else code
    if isinstance(code, int | np.integer) and 0 <= code < CODES and len(rest) < 3:
        return base_three(int(code)), tuple(rest)
    return None


def _keyed(table: Any) -> tuple[list[tuple[Key, Any]], bool]:
    if isinstance(table, list) and len(table) == CODES:
        rows = [list(row.values()) if isinstance(row, Mapping) else row for row in table]
        if np.ndim(rows) == 2 and len(rows[0]) in (FIELDS, FIELDS + 1):
            table = np.array([[literal(str(c)) for c in row[-FIELDS:]] for row in rows], float)
    if isinstance(table, np.ndarray):
        if table.size not in (CODES, CODES * FIELDS) or table.shape[0] not in (3, CODES):
            raise Unreadable(
                f"an array of the shape {table.shape} does not say which board a row is. It needs "
                f"{CODES:,} rows for the boards in base 3, or one axis for each cell"
            )
        return _from_array(table), True
    if not isinstance(table, Mapping | list | tuple):
        raise Unreadable(f"it holds a {type(table).__name__}, which is no table")
    pairs = list(table.items() if isinstance(table, Mapping) else _from_rows(list(table)))
    coded = bool(pairs) and all(_coded(key) for key, _ in pairs)
    keyed = []
    for key, value in pairs:
        if (split := _coded(key) if coded else split_key(key)) is None:
            raise Unreadable(f"{str(key)[:60]!r} is no board of nine cells")
        keyed.append((split, value))
    return keyed, coded


def _value(value: Any) -> float:
    if value is None or (isinstance(value, str) and not value.strip(" -")):
        return 0.0
    number = literal(value) if isinstance(value, str) else value
    if not _is_number(number):
        raise Unreadable(f"{str(value)[:60]!r} is no number")
    return -math.inf if math.isnan(number) else float(number)


def _move(name: Any) -> Any:
    """It may also be a board that holds only the new mark."""
    is_board = isinstance(name, tuple) and len(name) == FIELDS and name.count(0) == FIELDS - 1
    return int(np.flatnonzero(name)[0]) if is_board else move_name(name)


def _said(move: Any, value: Any) -> tuple[Any, bool]:
    """A dict of values by move, a move or a number; and whether it was a list by field."""
    if move is not None:
        return {move: _value(value)}, False
    if isinstance(value, Mapping):
        values = {_move(name): _value(each) for name, each in value.items()}
        if None in values:
            raise Unreadable(f"{str(list(value))[:60]} are not all moves")
        return values, False
    cells = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(cells, list | tuple) and move_name(cells) is None:
        if all(isinstance(row, list | tuple) for row in cells):
            cells = [cell for row in cells for cell in row]
        if len(cells) != FIELDS:
            raise Unreadable(f"{str(value)[:60]} is not a value for each of the nine fields")
        return dict(enumerate(map(_value, cells))), True
    return _value(cells) if move_name(cells) is None else move_name(cells), False


def entries_of(table: Any) -> Entries:
    try:
        keyed, coded = _keyed(table)
    except (TypeError, IndexError, AttributeError, ValueError) as error:
        if isinstance(error, Unreadable):
            raise
        raise Unreadable("its rows are not all of one kind") from error
    # Beside the board, a key may hold the mover's mark, a move, or both.
    extras = [rest for (_, rest), _ in keyed]
    if len({len(rest) for rest in extras}) > 1:
        raise Unreadable("its keys are not all of one kind")
    columns = [set(map(str, column)) for column in zip(*extras, strict=True)]
    marks = {str(cell) for (cells, _), _ in keyed for cell in cells}
    mover_at = next((n for n, c in enumerate(columns) if len(c) <= 2 and c <= marks), None)

    entries = Entries(MOVE_VALUES, coded=coded)
    for (cells, rest), value in keyed:
        move = [part for n, part in enumerate(rest) if n != mover_at]
        name = move_name(move[0] if len(move) == 1 else move)
        if move and name is None:
            raise Unreadable(f"{str(move)[:60]}, beside a board, is neither a move nor a mark")
        said, entries.by_field = _said(name, value)
        key = (cells, () if mover_at is None else (rest[mover_at],))
        before = entries.rows.setdefault(key, said)
        if before is not said:
            both = isinstance(before, dict) and isinstance(said, dict)
            if any(before.get(m, v) != v for m, v in said.items()) if both else before != said:
                raise Unreadable(f"it says two things about the board {list(cells)}. Keep one")
            if both:
                before.update(said)

    kinds = {type(said) for said in entries.rows.values()}
    if dict in kinds and len(kinds) > 1:
        raise Unreadable("its values are not all of one kind")
    if kinds and dict not in kinds:
        is_moves = tuple in kinds or (kinds == {int} and 1 < max(entries.rows.values()) <= FIELDS)
        entries.kind = MOVES if is_moves else POSITION_VALUES
    return entries
