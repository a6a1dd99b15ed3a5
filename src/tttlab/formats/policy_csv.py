"""A policy as a table: written plainly, and read as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.exact.search import turns_reached
from tttlab.formats.text import read_text
from tttlab.game.rules import EMPTY, Rules
from tttlab.game.tables import (
    SEATS,
    Floats,
    Game,
    Policy,
    legal,
    policy_shape,
    tables_of,
)

MAX_MEGABYTES = 5
"""For tic-tac-toe. A larger game's limit leaves room for every number at full length."""
TOLERANCE = 0.05
"""How far from 1 a row may add up: nine numbers rounded to two decimals stay within it."""

_LINES_BEFORE_HEADER = 60
_OFF_BOARD = "offboard"
_FORMULAS = tuple("=+-@'")  # a spreadsheet takes a text that starts with ' as it is
_COMMENTS = ("# ", "```")
_OTHER_TABLES = "Any other table is graded through a function that plays it: see docs/adapters.md."
_TO_BOARD = str.maketrans("xo-_ \u00a0", "XO" + EMPTY * 4, "/|")


class PolicyTable(NamedTuple):
    policy: Policy  # zeros where the table is silent
    seats: list[int]
    gaps: dict[int, str]  # why a seat that has rows is left out


def _chance_columns(game: Game) -> list[str]:
    return [f"p{name}" for name in game.move_names[:-1]]


def policy_csv(game: Game, policy: Policy, known: NDArray[np.bool_] | None = None) -> str:
    """With `known`, only the rows of those positions."""
    positions = np.arange(len(policy)) if known is None else np.flatnonzero(known)
    forfeit = opening_forfeit(policy)
    game.position_of("")  # which refuses a game whose texts are not all different
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["board", *_chance_columns(game), *(["off_board"] if forfeit else [])])
    for position, board in zip(positions, game.texts(positions), strict=True):
        off_board = [0 if position else forfeit] if forfeit else []
        writer.writerow(
            [
                f"'{board}" if board.startswith(_FORMULAS) else board,
                *policy[position].tolist(),
                *off_board,
            ]
        )
    return text.getvalue()


def read_policy(game: Game, path: Path) -> PolicyTable:
    tables = tables_of(game)
    megabytes = max(
        MAX_MEGABYTES, tables.open * (30 * game.moves + 30 + 4 * len(game.text(0))) // 10**6
    )
    rows = []
    for number, cells in _records(game, read_text(path, megabytes), path):
        with _in_row(path, number):
            position = _position(game, cells["board"])
        if position < tables.open:  # what it says of a finished game is no matter
            rows.append((number, position, cells))
    if not rows:
        raise InputError(f"{path} has no row with a board on which a player is to move.")
    if _counts_from_1(game, [(at, _number(cells.get("move", ""))) for _, at, cells in rows]):
        raise InputError(
            f"{path} seems to count its moves from 1, and a policy table counts them from 0. "
            "Subtract 1 from each."
        )

    policy = np.zeros(policy_shape(game))
    first_row: dict[int, int] = {}
    for number, position, cells in rows:
        with _in_row(path, number):
            chances = _chances(game, cells, position)
            if position in first_row and np.abs(chances - policy[position]).max() > 1e-5:
                raise ValueError(
                    f"board {game.text(position)} has other moves in row "
                    f"{first_row[position]}. Keep one row for each board. {_OTHER_TABLES[:-1]}"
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
                f"no row for board {game.text(lacking[0])}{others}, which its own play "
                f"can reach in the {SEATS[seat]} seat"
            )
    if len(gaps) == len(seats):
        raise InputError(f"{path} has {gaps[seats[0]]}. Add what is missing.")
    return PolicyTable(policy, [seat for seat in seats if seat not in gaps], gaps)


@contextmanager
def _in_row(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{path}, row {number}: {error}.") from error


def _counts_from_1(game: Game, moves: list[tuple[int, float]]) -> bool:
    """Whether only so all moves are legal."""

    def are_legal(first: int) -> bool:
        named = {name + first: move for move, name in enumerate(game.move_names[:-1])}
        return all(name in named and legal(game, at)[named[int(name)]] for at, name in moves)

    return are_legal(1) and not are_legal(0)


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _header(game: Game, lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """Its line's index, the delimiter and the columns' names. A title may come before it."""
    for number, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        with suppress(csv.Error):
            delimiter = csv.Sniffer().sniff(line, ",;\t|").delimiter
            names = list(map(_column_name, next(csv.reader([line], delimiter=delimiter))))
            if "board" in names and ("move" in names or {*names} >= {*_chance_columns(game)}):
                _refuse_twins(names, path)
                return number, delimiter, names
    raise InputError(
        f"{path} has no header. A policy table has the columns board,move or "
        f"board,p0,…,{_chance_columns(game)[-1]}, and one of another game needs --game. "
        + _OTHER_TABLES
    )


def _refuse_twins(names: list[str], path: Path) -> None:
    for name in names:
        if names.count(name) > 1 and re.fullmatch(r"board|move|p\d+", name):
            raise InputError(f"{path} has two columns named {name}. Keep one.")


def _records(game: Game, text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by column name. A row that is repeated comes once."""
    lines = text.split("\n")
    try:
        skipped, delimiter, names = _header(game, lines, path)
        at = {
            name: names.index(name)
            for name in ("board", "move", *_chance_columns(game), _OFF_BOARD)
            if name in names
        }
        read, seen = itemgetter(*at.values()), set()
        reader = csv.reader(io.StringIO("\n".join(lines[skipped:])), delimiter=delimiter)
        for row in reader:
            number = skipped + reader.line_num
            cells = read(row + [""] * (len(names) - len(row)))
            if cells in seen and len(row) <= len(names):
                continue
            is_header = _column_name(cells[0]) == "board"
            if (
                is_header
                or not "".join(row).strip()
                or (row[0].startswith(_COMMENTS) and game.position_of(row[0]) is None)
            ):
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


def _position(game: Game, cell: str) -> int:
    if isinstance(game, Rules):
        return _position_of_marks(game, cell)
    for text in (cell.removeprefix("'"), cell, cell.strip()):
        if (position := game.position_of(text)) is not None:
            return position
    raise ValueError(f"{cell[:60]!r} is no position of {game}, such as {game.text(0)!r}")


def _position_of_marks(game: Rules, cell: str) -> int:
    # Spaces may be empty fields, so padding is taken off only if the cell is too long.
    readings = (cell, cell.strip().strip("'\""), cell.removeprefix(" ").removeprefix("'"))
    boards = [reading.translate(_TO_BOARD) for reading in readings]
    board = next((each for each in boards if re.fullmatch(f"[XO.]{{{game.fields}}}", each)), None)
    if board is None:
        raise ValueError(
            f"{cell[:40]!r} is no board. A board of {game} is {game.fields} marks, as in "
            f"{game.text(tables_of(game).open // 9)!r}. "
            "If the table is for another game, name that with --game or game="
        )
    if (position := game.position_of(board)) is None:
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


def _chances(game: Game, cells: dict[str, str], position: int) -> Floats:
    names = _chance_columns(game)
    if not set(names) <= set(cells):
        known, move = game.move_names[:-1], _number(cells["move"])
        if move not in known:
            raise ValueError(
                f"move must be from {known[0]} to {known[-1]}, not {cells['move'][:40]!r}"
            )
        return np.asarray(np.array(known) == move, np.float64)

    if position == 0 and _OFF_BOARD in cells:
        names.append(_OFF_BOARD)
    chances = np.array([_number(cells[name]) if cells[name].strip() else 0.0 for name in names])
    for name, chance in zip(names, chances, strict=True):
        if not 0 <= chance <= 1:
            raise ValueError(f"{name} must be a probability from 0 to 1, not {cells[name][:40]!r}")
    total = float(chances.sum())
    if abs(total - 1) > TOLERANCE + 1e-12:
        raise ValueError(
            f"the probabilities of board {game.text(position)} add up to {total:.4g}. "
            f"They must add up to 1, give or take {TOLERANCE}"
        )
    return np.asarray(chances[: game.moves] / total)
