"""A saved table of any kind, from its file."""

from pathlib import Path

import numpy as np

from tttlab.bots.conventions import Marks
from tttlab.bots.reading import Bot, Pins, Unreadable, described, whole_agent
from tttlab.bots.tables import files as table_files
from tttlab.bots.tables.meaning import read_table
from tttlab.formats.policy_csv import ForeignLayout, read_policy
from tttlab.game.rules import EMPTY, MARKS, SEATS, TICTACTOE
from tttlab.game.tictactoe import MOVER


def read_table_file(path: Path, name: str | None, pins: Pins) -> Bot:
    if table_files.is_binary(path):
        return read_table(table_files.open_binary(path), pins, name)
    if path.suffix.lower() == ".json" or pins.marks or pins.plays:
        return read_table(table_files.open_text(path), pins, name)
    try:
        table = read_policy(TICTACTOE, path, {"0-8": 0, "1-9": 1}.get(pins.moves or ""))
    except ForeignLayout:
        return read_table(table_files.open_text(path), pins, name)
    seats = [seat for seat in table.seats if seat in pins.wanted_seats]
    if not seats:
        raise Unreadable(f"it does not cover the {pins.seats} seat", needs_glue=False)
    known = (table.policy.any(axis=1) | (np.arange(len(MOVER)) == 0)) & np.isin(MOVER, seats)
    marks = {seat: Marks(MARKS[seat], MARKS[1 - seat], EMPTY) for seat in seats}
    notes = [
        f"The {SEATS[seat]} seat is left out: it has {gap}." for seat, gap in table.gaps.items()
    ]
    reading = described(
        "a policy table", None, marks, [("0-8", "1-9")[table.first_field]], notes, "declared"
    )
    return Bot(whole_agent(table.policy, known), known, seats, reading)
