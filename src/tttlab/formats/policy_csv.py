"""A policy as a table: written plainly, and read as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.outcomes import opening_forfeit
from tttlab.exact.search import turns_reached
from tttlab.formats.text import read_text
from tttlab.game.rules import EMPTY, FIELDS, SEATS
from tttlab.game.tables import BOARDS, MOVER, OPEN, OPEN_BOARDS, POSITION, Floats, Policy

MAX_MEGABYTES = 5
TOLERANCE = 0.05
"""How far from 1 a row may add up: nine numbers rounded to two decimals stay within it."""

_CHANCES = [f"p{field}" for field in range(FIELDS)]
_OFF_BOARD = "offboard"
_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 30
_TO_BOARD = str.maketrans("xo-_ \u00a0", "XO" + EMPTY * 4, "/|")


def policy_csv(policy: Policy) -> str:
    rows: list[list[object]] = [["board", *_CHANCES]]
    rows += [[board, *chances] for board, chances in zip(OPEN_BOARDS, policy.tolist(), strict=True)]
    if forfeit := opening_forfeit(policy):
        for row, cell in zip(rows, ["off_board", forfeit, *[0] * (OPEN - 1)], strict=True):
            row.append(cell)
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def read_policy(path: Path) -> tuple[Policy, list[int]]:
    """The policy, with zeros where the table is silent, and the seats that it covers."""
    policy = np.zeros((OPEN, FIELDS))
    first_row: dict[int, int] = {}
    for number, cells in _records(read_text(path, MAX_MEGABYTES), path):
        try:
            position = _position(cells["board"])
            if position >= OPEN:
                continue  # the game is over, so whatever the row says does not matter
            chances = _chances(cells, position)
            if position in first_row and not np.allclose(chances, policy[position], atol=1e-9):
                raise ValueError(
                    f"board {BOARDS[position]} has other moves in row {first_row[position]}. "
                    "Keep one of the two rows"
                )
        except ValueError as error:
            raise InputError(f"{path}, row {number}: {error}.") from error
        first_row.setdefault(position, number)
        policy[position] = chances

    seats = sorted({int(MOVER[position]) for position in first_row})
    if not seats:
        raise InputError(f"{path} has no row with a board on which a player is to move.")
    for seat in seats:
        for position in turns_reached(policy, seat):
            if position not in first_row:
                raise InputError(
                    f"{path} has no row for board {BOARDS[position]}, which its own play can reach "
                    f"in the {SEATS[seat]} seat. Add that row."
                )
    return policy, seats


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_LINES_BEFORE_HEADER]):
        for delimiter in _DELIMITERS:
            names = [
                _column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if "board" in names and ("move" in names or set(_CHANCES) <= set(names)):
                for name in ("board", "move", *_CHANCES):
                    if names.count(name) > 1:
                        raise InputError(f"{path} has two columns named {name}. Keep one.")
                return number, delimiter, names
    raise InputError(
        f"{path} has no header. It needs the columns board,move or board,p0,…,p{FIELDS - 1}."
    )


def _records(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by column name."""
    lines = text.split("\n")
    try:
        skipped, delimiter, names = _header(lines, path)
        reader = csv.reader(io.StringIO("\n".join(lines[skipped:])), delimiter=delimiter)
        for row in reader:
            number = skipped + reader.line_num
            blank = not "".join(row).strip()
            if blank or row[0].startswith("# ") or "board" in map(_column_name, row):
                continue
            if "".join(row[len(names) :]).strip():
                raise InputError(
                    f"{path}, row {number}: more cells than the header has. If numbers have a "
                    "decimal comma, separate the columns with semicolons."
                )
            yield number, dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from error


def _position(cell: str) -> int:
    # Spaces may be empty fields, so padding is taken off only if the cell is too long.
    readings = (cell, cell.strip().strip("'\""), cell.removeprefix(" ").removeprefix("'"))
    boards = [reading.translate(_TO_BOARD) for reading in readings]
    board = next((board for board in boards if re.fullmatch(f"[XO.]{{{FIELDS}}}", board)), None)
    if board is None:
        raise ValueError(f"{cell[:40]!r} is no board. A board is nine marks, as in 'X...O....'")
    if board not in POSITION:
        raise ValueError(
            f"board {board} cannot occur in a game: X moves first, the players take turns, "
            "and three in a row ends it"
        )
    return POSITION[board]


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


def _chances(cells: dict[str, str], position: int) -> Floats:
    if not set(_CHANCES) <= set(cells):
        move = _number(cells["move"])
        if move not in range(FIELDS):
            raise ValueError(
                f"move must be a field from 0 to {FIELDS - 1}, not {cells['move'][:40]!r}"
            )
        return np.asarray(np.arange(FIELDS) == move, np.float64)

    names = [*_CHANCES, _OFF_BOARD] if position == 0 and _OFF_BOARD in cells else _CHANCES
    chances = np.array([_number(cells[name]) if cells[name].strip() else 0.0 for name in names])
    for name, chance in zip(names, chances, strict=True):
        if not 0 <= chance <= 1:
            raise ValueError(f"{name} must be a probability from 0 to 1, not {cells[name][:40]!r}")
    total = float(chances.sum())
    if abs(total - 1) > TOLERANCE + 1e-12:
        raise ValueError(
            f"the probabilities of board {BOARDS[position]} add up to {total:.4g}. "
            f"They must add up to 1, give or take {TOLERANCE}"
        )
    return np.asarray(chances[:FIELDS] / total)
