"""A saved table of any kind, from its file."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from tttlab.bots.conventions import Marks
from tttlab.bots.reading import Bot, Pins, Unreadable, described, whole_agent
from tttlab.bots.tables.files import is_binary, open_binary, open_text
from tttlab.bots.tables.meaning import read_table
from tttlab.formats.policy_csv import MAX_MEGABYTES, ForeignLayout, read_policy
from tttlab.game.rules import EMPTY, MARKS, SEATS, TICTACTOE
from tttlab.game.tictactoe import MOVER

_MARKS = (Marks(*MARKS, EMPTY), Marks(*MARKS[::-1], EMPTY))


def _policy_table(path: Path, pins: Pins) -> Bot:
    table = read_policy(TICTACTOE, path, {"0-8": 0, "1-9": 1}.get(pins.moves or ""))
    seats = [seat for seat in table.seats if seat in pins.wanted_seats]
    if not seats:
        raise Unreadable(f"it does not cover the {pins.seats} seat", needs_glue=False)
    known = (table.policy.any(axis=1) | (np.arange(len(MOVER)) == 0)) & np.isin(MOVER, seats)
    notes = [f"The {SEATS[at]} seat is left out: it has {gap}." for at, gap in table.gaps.items()]
    marks, moves = {seat: _MARKS[seat] for seat in seats}, ("0-8", "1-9")[table.first_field]
    reading = described("a policy table", None, marks, [moves], notes, "declared")
    return Bot(whole_agent(table.policy, known), known, seats, reading)


def read_table_file(path: Path, name: str | None, pins: Pins) -> Bot:
    if is_binary(path):
        return read_table(open_binary(path), pins, name)
    has_own_marks = all(pins.allow(_MARKS[seat], seat) for seat in pins.wanted_seats)
    if (
        has_own_marks
        and path.suffix.lower() != ".json"
        and path.stat().st_size <= MAX_MEGABYTES * 10**6
    ):
        with suppress(ForeignLayout):
            return _policy_table(path, pins)
    return read_table(open_text(path), pins, name)
