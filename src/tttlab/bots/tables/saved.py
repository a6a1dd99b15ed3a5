"""A saved table of any kind, from its file."""

import re
from contextlib import suppress
from pathlib import Path

from tttlab.bots.conventions import Marks
from tttlab.bots.reading import HIGHEST, LOWEST, Bot, Pins, declared
from tttlab.bots.tables.files import is_binary, open_binary, open_text
from tttlab.bots.tables.meaning import read_table
from tttlab.errors import InputError
from tttlab.formats.policy_csv import MAX_MEGABYTES, ForeignLayout, read_policy
from tttlab.game.rules import EMPTY, MARKS, SEATS, TICTACTOE, Rules

_MARKS = [Marks(MARKS[seat], MARKS[1 - seat], EMPTY) for seat in range(len(SEATS))]


def read_policy_table(game: Rules, path: Path, pins: Pins) -> Bot:
    is_reordered = pins.moves == "keypad" or pins.board in ("by-columns", "backwards")
    has_values = {HIGHEST, LOWEST} & {*(pins.picks or "").split(",")}
    has_usual_marks = all(pins.allow(_MARKS[seat], seat) for seat in pins.wanted_seats)
    if is_reordered or has_values or not has_usual_marks:
        raise ForeignLayout(f"By the flags, {path} is no policy table.")
    table = read_policy(game, path, {"0-8": 0, "1-9": 1}.get(pins.moves or ""))
    if not (seats := [seat for seat in table.seats if seat in pins.wanted_seats]):
        raise InputError(f"{path} cannot be graded: it does not cover the {pins.seats} seat.")
    bot = declared("a policy table", game, table.policy, seats)
    notes = [f"The {SEATS[at]} seat is left out: it has {gap}." for at, gap in table.gaps.items()]
    moves = f"{table.first_field}-{table.first_field + game.moves - 1}"
    plays = ",".join(MARKS[seat] for seat in seats)
    bot.reading.update(marks=",".join(_MARKS[0]), plays=plays, moves=moves, notes=notes)
    return bot


def read_table_file(path: Path, name: str | None, pins: Pins) -> Bot:
    if is_binary(path):
        return read_table(open_binary(path), pins, name)
    with path.open("rb") as file:
        exported = re.match(rb"board,p0,.*\n(\.+),", file.read(200))
    if exported and len(exported[1]) != TICTACTOE.fields:
        raise InputError(f"{path} has boards of {len(exported[1])} fields. Name its --game.")
    is_small = path.stat().st_size <= MAX_MEGABYTES * 10**6
    if is_small and name is None and path.suffix.lower() != ".json":
        with suppress(ForeignLayout):
            return read_policy_table(TICTACTOE, path, pins)
    return read_table(open_text(path), pins, name)
