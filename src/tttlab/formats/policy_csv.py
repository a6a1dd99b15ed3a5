"""A policy as a table: written plainly, and read as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.exact.search import turns_reached
from tttlab.formats.text import COMMENTS, find_table, read_text
from tttlab.game.boards import board_of, boards_of, position_of
from tttlab.game.rules import EMPTY, MAX_MOVES, SEATS, Rules
from tttlab.game.tables import Floats, Policy, legal, policy_shape, tables_of

MAX_MEGABYTES = 5
"""For tic-tac-toe. A larger game's limit leaves room for every number at full length."""
TOLERANCE = 0.05
"""How far from 1 a row may add up: nine numbers rounded to two decimals stay within it."""

_CHANCES = [f"p{field}" for field in range(MAX_MOVES)]
_OFF_BOARD = "offboard"
_VALUES = ("q", "qvalue", "value", "score")
_COLUMNS = ("board", "move", *_CHANCES, _OFF_BOARD, *_VALUES)
_TO_BOARD = str.maketrans("xo-_ \u00a0", "XO" + EMPTY * 4, "/|")


class ForeignLayout(InputError):
    """The file is not laid out as a policy table, and may be a table of another kind."""


class PolicyTable(NamedTuple):
    policy: Policy  # zeros where the table is silent
    seats: list[int]
    first_field: int
    gaps: dict[int, str]  # why a seat that has rows is left out


def policy_csv(game: Rules, policy: Policy, known: NDArray[np.bool_] | None = None) -> str:
    """With `known`, only the rows of those positions."""
    positions = np.arange(len(policy)) if known is None else np.flatnonzero(known)
    forfeit = opening_forfeit(policy)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["board", *_CHANCES[: game.moves], *(["off_board"] if forfeit else [])])
    for position, board in zip(positions, boards_of(game, positions), strict=True):
        off_board = [0 if position else forfeit] if forfeit else []
        writer.writerow([board, *policy[position].tolist(), *off_board])
    return text.getvalue()


def read_policy(game: Rules, path: Path, first_field: int | None = None) -> PolicyTable:
    """`first_field` says whether moves count from 0 or from 1, where the rules do not show it."""
    tables = tables_of(game)
    megabytes = max(MAX_MEGABYTES, 30 * tables.open * (game.moves + 1) // 10**6)
    records = list(_records(game, read_text(path, megabytes), path))
    if records and all(re.search(r"[\d,]", cells["board"]) for _, cells in records):
        raise ForeignLayout(f"{path} has no board of {_form_of_boards(game)}.")
    repeats = len(records) / (len({cells["board"] for _, cells in records}) or 1)
    if repeats > 1.5 and records[0][1].keys() & _VALUES:
        raise ForeignLayout(f"{path} gives the values of several moves on a board.")
    rows = []
    for number, cells in records:
        with _in_row(path, number):
            position = _position(game, cells["board"])
        if position < tables.open:  # what it says of a finished game is no matter
            rows.append((number, position, cells))
    if not rows:
        raise InputError(f"{path} has no row with a board on which a player is to move.")
    if first_field is None:
        moves = [(at, _number(cells.get("move", ""))) for _, at, cells in rows]
        first_field = _first_field(game, moves)

    policy = np.zeros(policy_shape(game))
    first_row: dict[int, int] = {}
    for number, position, cells in rows:
        with _in_row(path, number):
            chances = _chances(game, cells, position, first_field)
            if position in first_row and np.abs(chances - policy[position]).max() > 1e-5:
                raise ValueError(
                    f"board {board_of(game, position)} has other moves in row "
                    f"{first_row[position]}. Keep one of the two rows"
                )
        first_row.setdefault(position, number)
        policy[position] = chances

    silent = ~np.isin(np.arange(tables.open), list(first_row))
    forced = silent & (np.bitwise_count(tables.free) == 1)
    policy[forced], silent[forced] = legal(game, np.flatnonzero(forced)), False
    seats = sorted({int(tables.mover[position]) for position in first_row})
    gaps = {}
    for seat in seats:
        if lacking := [at for at in turns_reached(game, policy, seat) if silent[at]]:
            others = f", nor for {len(lacking) - 1:,} more" if len(lacking) > 1 else ""
            gaps[seat] = (
                f"no row for board {board_of(game, lacking[0])}{others}, which its own play "
                f"can reach in the {SEATS[seat]} seat"
            )
    if len(gaps) == len(seats):
        raise InputError(f"{path} has {gaps[seats[0]]}. Add what is missing.")
    return PolicyTable(policy, [seat for seat in seats if seat not in gaps], first_field, gaps)


@contextmanager
def _in_row(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, row {number}: {error}.") from error


def _first_field(game: Rules, moves: list[tuple[int, float]]) -> int:
    """Moves count from 1 if none is 0, and some is too high from 0 or only so all are legal."""
    if not all(move in range(1, game.moves + 1) for _, move in moves):
        return 0
    if any(move == game.moves for _, move in moves):
        return 1
    from_0, from_1 = (all(legal(game, at)[int(move) - n] for at, move in moves) for n in (0, 1))
    return int(from_1 and not from_0)


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _header(game: Rules, lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    def is_header(cells: list[str]) -> bool:
        names = set(map(_column_name, cells))
        return "board" in names and ("move" in names or names >= set(_CHANCES[: game.moves]))

    if not (found := find_table(lines, is_header)):
        raise ForeignLayout(
            f"{path} has no header. It needs the columns board,move or "
            f"board,p0,…,p{game.moves - 1}."
        )
    number, delimiter = found
    names = list(map(_column_name, next(csv.reader([lines[number]], delimiter=delimiter))))
    for name in ("board", "move", *_CHANCES):
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}. Keep one.")
    return number, delimiter, names


def _records(game: Rules, text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by column name. A row that is repeated comes once."""
    lines = text.split("\n")
    try:
        skipped, delimiter, names = _header(game, lines, path)
        at = {name: names.index(name) for name in _COLUMNS if name in names}
        read, seen = itemgetter(*at.values()), set()
        reader = csv.reader(io.StringIO("\n".join(lines[skipped:])), delimiter=delimiter)
        for row in reader:
            number = skipped + reader.line_num
            cells = read(row + [""] * (len(names) - len(row)))
            if cells in seen and len(row) <= len(names):
                continue
            is_header = _column_name(cells[0]) == "board"
            if is_header or not "".join(row).strip() or row[0].startswith(COMMENTS):
                continue
            if "".join(row[len(names) :]).strip():
                raise InputError(
                    f"{path}, row {number}: more cells than the header has. If numbers have a "
                    "decimal comma, separate the columns with semicolons."
                )
            seen.add(cells)
            yield number, dict(zip(at, cells, strict=True))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from error


def _form_of_boards(game: Rules) -> str:
    example = game.after(game.after(game.start, 0), game.moves // 2)
    return f"{game.fields} marks, as in {example!r}"


def _position(game: Rules, cell: str) -> int:
    # Spaces may be empty fields, so padding is taken off only if the cell is too long.
    readings = (cell, cell.strip().strip("'\""), cell.removeprefix(" ").removeprefix("'"))
    boards = [reading.translate(_TO_BOARD) for reading in readings]
    board = next((each for each in boards if re.fullmatch(f"[XO.]{{{game.fields}}}", each)), None)
    if board is None:
        raise ValueError(f"{cell[:40]!r} is no board. A board of {game} is {_form_of_boards(game)}")
    if (position := position_of(game, board)) is None:
        falling = "marks fall down, " if game.gravity else ""
        raise ValueError(
            f"board {board} cannot occur in a game: X moves first, the players take turns, "
            f"{falling}and {game.line} in a row ends it"
        )
    return position


def _number(cell: str) -> float:
    """NaN if the cell holds no number."""
    text = cell.strip().strip("'\"").replace(",", ".")
    if not re.fullmatch(r"[\d.eE+\-\s]+(%|/\s*\d+)?", text):
        return np.nan
    top, _, bottom = text.replace("%", "/100").partition("/")
    try:
        return float(top) / float(bottom or 1)
    except (ValueError, ZeroDivisionError):
        return np.nan


def _chances(game: Rules, cells: dict[str, str], position: int, first_field: int) -> Floats:
    names = _CHANCES[: game.moves]
    if not set(names) <= set(cells):
        move = _number(cells["move"]) - first_field
        if move not in range(game.moves):
            raise ValueError(
                f"move must be a {'column' if game.gravity else 'field'} from {first_field} to "
                f"{first_field + game.moves - 1}, not {cells['move'][:40]!r}"
            )
        return np.asarray(np.arange(game.moves) == move, np.float64)

    if position == 0 and _OFF_BOARD in cells:
        names.append(_OFF_BOARD)
    chances = np.array([_number(cells[name]) if cells[name].strip() else 0.0 for name in names])
    for name, chance in zip(names, chances, strict=True):
        if not 0 <= chance <= 1:
            raise ValueError(f"{name} must be a probability from 0 to 1, not {cells[name][:40]!r}")
    total = float(chances.sum())
    if abs(total - 1) > TOLERANCE + 1e-12:
        raise ValueError(
            f"the probabilities of board {board_of(game, position)} add up to {total:.4g}. "
            f"They must add up to 1, give or take {TOLERANCE}"
        )
    return np.asarray(chances[: game.moves] / total)
