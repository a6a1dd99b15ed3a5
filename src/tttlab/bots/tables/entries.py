"""From a table in any layout to what it says about each board, still in its own marks."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.conventions import EMPTIES, MARK_PAIRS, mark_name, move_name
from tttlab.bots.reading import Unreadable
from tttlab.bots.tables.keys import Key, base_three, literal, split_key
from tttlab.game.tictactoe import FIELDS

CODES = 3**FIELDS
ARRAY_SIZES = (CODES, CODES * FIELDS)  # a value for each board in base 3, or one for each move
MOVES, MOVE_VALUES, POSITION_VALUES = "moves", "values of moves", "values of positions"
_COLUMNS = {2: "^q|value|score", 1: "move|action|^row$|^col(umn)?$"}
_NOT_VALUES = ("count", "visits", "n", "id", "index", "episode")


@dataclass(frozen=True, eq=False)
class Entries:
    """A row for each board. A mark is its index in `symbols`."""

    kind: str
    symbols: list[Any]  # in their usual order: the mark that starts, the other, the empty field
    cells: NDArray[np.int64]
    movers: NDArray[np.int64]  # -1 where the key does not name the mover
    moves: list[Any]  # as the table names them
    values: NDArray[np.float64]  # a column for each of `moves`, and NaN where it is silent
    is_nan: NDArray[np.bool_]  # where it holds NaN itself
    default: float | None  # the value of what it lacks, if that is known
    coded: bool  # the boards were numbers in base 3, whose digits may run either way


def _from_array(array: Any) -> tuple[list[tuple[Key, Any]], float]:
    """The rows that training has touched, and the value in the others."""
    rows = array.reshape(CODES, -1).astype(float)
    default = float(Counter(rows[:, 0].tolist()).most_common(1)[0][0])
    is_single = rows.shape[1] == 1
    codes = np.flatnonzero((rows != (default if is_single else rows[:, :1])).any(axis=1))
    values = (rows[codes, 0] if is_single else rows[codes]).tolist()
    return [((base_three(n), ()), v) for n, v in zip(codes.tolist(), values, strict=True)], default


def _default(table: Any) -> float | None:
    """What a defaultdict, or one inside a dict, gives for a missing entry. None if that varies."""
    inner = next(iter(table.values()), None) if isinstance(table, Mapping) else None
    factory = getattr(inner, "default_factory", None) or getattr(table, "default_factory", None)
    if factory in (None, list, set):
        return None
    first, second = (_said(None, factory()) for _ in range(2))
    numbers = set(first.values()) if isinstance(first, dict) else {first}
    if first == second and len(numbers) > 1:
        raise Unreadable("its default prefers some moves to others")
    return numbers.pop() if first == second and numbers else None


def _column_order(name: Any) -> tuple[int, int]:
    """The board, then the move, then the values. Numbered columns go by their number."""
    word = str(name).lower().rstrip("0123456789")
    number = str(name)[len(word) :]
    rank = next((rank for rank, names in _COLUMNS.items() if re.search(names, word)), 0)
    return (2 if rank else 0, int(number)) if number else (rank, -1)


def _as_lists(rows: list[Mapping[Any, Any]]) -> list[Any]:
    """Rows with named columns, in the order that `_from_rows` expects."""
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
        beside, said = rest[:-1], rest[-1] if rest else None
        if len(rest) >= FIELDS:
            beside, said = rest[:-FIELDS], rest[-FIELDS:]
        yield (board, *beside) if beside else board, said


def _coded(key: Any) -> Key | None:
    """A key whose board is a number in base 3."""
    code, *rest = key if isinstance(key, tuple) and key else (key,)
    code = int(code) if isinstance(code, str) and code.isdecimal() and len(code) < 6 else code
    if isinstance(code, int | np.integer) and 0 <= code < CODES and len(rest) < 3:
        return base_three(int(code)), tuple(rest)
    return None


def _keyed(table: Any) -> tuple[list[tuple[Key, Any]], bool, float | None]:
    """Its keys and values, whether the boards were numbers, and its default."""
    if isinstance(table, list) and len(table) == CODES:
        rows = [list(row.values()) if isinstance(row, Mapping) else row for row in table]
        if np.ndim(rows) == 2 and len(rows[0]) in (FIELDS, FIELDS + 1):
            table = np.array([[literal(str(c)) for c in row[-FIELDS:]] for row in rows], float)
    if isinstance(table, np.ndarray):
        if table.size not in ARRAY_SIZES or table.shape[0] not in (3, CODES):
            raise Unreadable(
                f"an array of the shape {table.shape} does not say which board a row is. It needs "
                f"{CODES:,} rows for the boards in base 3, or one axis for each cell"
            )
        keyed, default = _from_array(table)
        return keyed, True, default
    if not isinstance(table, Mapping | list | tuple):
        raise Unreadable(f"it holds a {type(table).__name__}, which is no table")
    pairs = list(table.items() if isinstance(table, Mapping) else _from_rows(list(table)))
    coded = bool(pairs) and all(_coded(key) for key, _ in pairs)
    keyed = []
    for key, value in pairs:
        if (split := _coded(key) if coded else split_key(key)) is None:
            raise Unreadable(f"{str(key)[:60]!r} is no board of nine cells")
        keyed.append((split, value))
    return keyed, coded, _default(table)


def _value(value: Any) -> float | None:
    if value is None or (isinstance(value, str) and not value.strip(" -")):
        return None
    number = literal(value) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, int | float | np.number):
        raise Unreadable(f"{str(value)[:60]!r} is no number")
    return float(number)


def _move(name: Any) -> Any:
    """It may also be a board that holds only the new mark."""
    is_board = isinstance(name, tuple) and len(name) == FIELDS and name.count(0) == FIELDS - 1
    return int(np.flatnonzero(name)[0]) if is_board else move_name(name)


def _said(move: Any, value: Any) -> Any:
    """A dict of values by move, a move or a number."""
    if move is not None:
        return {move: _value(value)}
    if isinstance(value, Mapping):
        values = {_move(name): _value(each) for name, each in value.items()}
        if None in values:
            raise Unreadable(f"{str(list(value))[:60]} are not all moves")
        return values
    cells = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(cells, list | tuple) and move_name(cells) is None:
        if all(isinstance(row, list | tuple) for row in cells):
            cells = [cell for row in cells for cell in row]
        if len(cells) != FIELDS:
            raise Unreadable(f"{str(value)[:60]} is not a value for each of the nine fields")
        return dict(enumerate(map(_value, cells)))
    return _value(cells) if move_name(cells) is None else move_name(cells)


def _by_board(keyed: list[tuple[Key, Any]]) -> dict[Key, Any]:
    """What it says, by cells and the mover's mark. A key may hold that mark, a move, or both."""
    extras = [rest for (_, rest), _ in keyed]
    columns = [set(map(str, column)) for column in zip(*extras, strict=True)]
    marks = {str(cell) for (cells, _), _ in keyed for cell in cells}
    mover_at = next((n for n, c in enumerate(columns) if len(c) <= 2 and c <= marks), None)
    rows: dict[Key, Any] = {}
    for (cells, rest), value in keyed:
        move = [part for n, part in enumerate(rest) if n != mover_at]
        name = move_name(move[0] if len(move) == 1 else move)
        if move and name is None:
            raise Unreadable(
                f"{str(move)[:60]}, beside a board, is neither a move nor a mark on it"
            )
        said = _said(name, value)
        before = rows.setdefault((cells, () if mover_at is None else (rest[mover_at],)), said)
        if before is said:
            continue
        if isinstance(before, dict) and isinstance(said, dict):
            agrees = all(before.get(m, v) == v for m, v in said.items())
            before.update(said)
        else:
            agrees = before == said
        if not agrees:
            raise Unreadable(f"it says two things about the board {list(cells)}. Keep one")
    return {key: said for key, said in rows.items() if said is not None}


def _symbols(cells: list[Any]) -> tuple[list[Any], dict[Any, int]]:
    """The three marks, though a young table may not show them all, and each cell's index there."""
    # Fields may show their own number while they are empty.
    numbered = len(cells) > 3 and sum(isinstance(cell, str) for cell in cells) == 2
    mark = {cell: " " if numbered and type(cell) is int else cell for cell in cells}
    found = list(dict.fromkeys(mark.values()))
    usual = [[*pair, empty] for pair in MARK_PAIRS for empty in EMPTIES]
    symbols = next((each for each in usual if len({*each}) == 3 and {*found} <= {*each}), found)
    if len(symbols) != 3:
        shown = ", ".join(map(mark_name, found[:8]))
        raise Unreadable(f"its boards do not hold just two marks and an empty field: {shown}")
    return symbols, {cell: symbols.index(mark[cell]) for cell in cells}


def entries_of(table: Any) -> Entries:
    try:
        keyed, coded, default = _keyed(table)
        rows = _by_board(keyed)
        said, kind = list(rows.values()), MOVE_VALUES
        types = set(map(type, said))
        if tuple in types or (types == {int} and min(said) >= 0 and 2 < max(said) <= FIELDS):
            said, kind, default = [{move: 1.0} for move in said], MOVES, 0.0
        elif types - {dict}:
            said, kind = [{None: float(value)} for value in said], POSITION_VALUES
    except Unreadable:
        raise
    except (TypeError, IndexError, AttributeError, ValueError) as error:
        raise Unreadable("its rows are not all of one kind") from error
    symbols, index = _symbols(list(dict.fromkeys(cell for cells, _ in rows for cell in cells)))
    cells = np.array([[index[cell] for cell in cells] for cells, _ in rows], np.int64)
    movers = np.array([index.get(mover[0], -1) if mover else -1 for _, mover in rows], np.int64)
    moves = list(dict.fromkeys(move for row in said for move in row))
    grid = np.array([[row.get(move) for move in moves] for row in said], object)
    values = grid.astype(float)
    is_nan = np.isnan(values) & (grid != None)  # noqa: E711
    return Entries(kind, symbols, cells, movers, moves, values, is_nan, default, coded)
