"""What the user has said about a bot, and what came of reading it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.bots.conventions import (
    BOARD_FORMS,
    KEY,
    MOVE_FORMS,
    NEW_BOARD,
    WRITTEN,
    Marks,
    mark_name,
)
from tttlab.errors import InputError
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import SEATS, TICTACTOE, Rules
from tttlab.game.tables import Floats, Policy, tables_of
from tttlab.game.tictactoe import RANDOM_POLICY
from tttlab.training.snapshot import Snapshot

AFTER_HIGHEST, AFTER_LOWEST = "highest-after", "lowest-after"
"""A table of positions is played by moving to the one with the highest or the lowest value."""

PICKS = HIGHEST, LOWEST, CHANCES = ("highest", "lowest", "chances")
"""How a table's numbers become a move."""

SKIP = "skip"
"""A table passes over the moves for which it has no value, and plays at random if that is all."""

CELL_ORDERS = {
    "by-rows": [0, 1, 2, 3, 4, 5, 6, 7, 8],
    "by-columns": [0, 3, 6, 1, 4, 7, 2, 5, 8],
    "backwards": [8, 7, 6, 5, 4, 3, 2, 1, 0],
}
"""Where each field stands in a table's key."""

Basis = Literal["declared", "played", "inferred"]
"""What a reading rests on: the user's or the format's word, the program's own games, or neither."""

CHOICES = {
    "board": (*BOARD_FORMS, *CELL_ORDERS),
    "moves": (*MOVE_FORMS, WRITTEN, NEW_BOARD, KEY, AFTER_HIGHEST, AFTER_LOWEST),
    "seats": (*SEATS, "both"),
    "ties": ("random", "lowest", "highest"),
}


class Unreadable(InputError):
    """No one reading fits. The message is a clause, so that a caller can say what of."""

    def __init__(self, message: str, *, needs_glue: bool = True) -> None:
        super().__init__(message)
        self.needs_glue = needs_glue

    def about(self, what: object) -> InputError:
        first, newline, rest = str(self).partition("\n")
        stop = "" if first.endswith(("?", ".", ":")) else "."
        return InputError(f"{what} cannot be graded: {first}{stop}{newline}{rest}")


class UnknownSetting(Unreadable):
    """--set names something that the bot does not have."""

    def __init__(self, name: str, suggestion: str = "") -> None:
        super().__init__(name, needs_glue=False)
        self.name, self.suggestion = name, suggestion

    def __str__(self) -> str:
        return f"it has no variable or argument {self.name}.{self.suggestion}"


@dataclass(frozen=True)
class Pins:
    """The parts of a reading that the user has fixed. Each is a flag of the same name."""

    board: str | None = None
    marks: str | None = None  # the two marks and the empty field
    plays: str | None = None  # its own mark, or one for each seat
    moves: str | None = None
    seats: str | None = None
    ties: str | None = None
    set: Mapping[str, object] = field(default_factory=dict)
    picks: str | None = None  # one of PICKS, or one for each seat
    missing: float | str | None = None  # the value of a move that a table lacks, or SKIP

    def __post_init__(self) -> None:
        for name, options in CHOICES.items():
            if getattr(self, name) is not None:
                checks.one_of(name, getattr(self, name), options)
        if self.marks is not None and len(set(str(self.marks).split(","))) != 3:
            raise InputError(
                f"marks must name both marks and the empty field, as in X,O,space or 1,-1,0, "
                f"not {self.marks!r}."
            )
        if self.plays is not None and str(self.plays).count(",") > 1:
            raise InputError(
                f"plays must be its own mark, or one for each seat as in X,O, not {self.plays!r}."
            )
        if self.picks is not None:
            for pick in str(self.picks).split(",", 1):
                checks.one_of("picks", pick, PICKS)
        if self.missing not in (None, SKIP):
            checks.number("missing", self.missing, -(10**9), 10**9, otherwise=f", or {SKIP}")
        if not isinstance(self.set, Mapping):
            raise InputError(f"set must be a dict such as {{'epsilon': 0}}, not {self.set!r}.")

    @property
    def are_whole(self) -> bool:
        """Then a taken field is the bot's own fault, and no sign of a wrong reading."""
        return None not in (self.board, self.marks, self.moves)

    @property
    def say_how(self) -> bool:
        """Whether they say anything about how a function is to be asked."""
        return any((self.board, self.marks, self.plays, self.moves))

    @property
    def wanted_seats(self) -> list[int]:
        return [seat for seat, name in enumerate(SEATS) if self.seats in (None, "both", name)]

    def allow(self, marks: Marks, seat: int) -> bool:
        own, other, empty = map(mark_name, marks)
        if self.marks is not None:
            *pair, blank = (name.strip() for name in self.marks.split(","))
            if {own, other} != {*pair} or empty.lower() != blank.lower():
                return False
        return self.plays is None or own == str(self.plays).split(",")[-seat].strip()


@dataclass(frozen=True)
class Bot:
    """A policy that is uniformly random outside `known`, and how it was come by."""

    agent: Snapshot
    known: NDArray[np.bool_]
    seats: list[int]
    reading: dict[str, Any]
    name: str | None = None  # of the player within its file
    alternatives: tuple["Bot", ...] = ()  # the other readings that the file leaves open


def whole_agent(
    policy: Policy, known: NDArray[np.bool_], values: Floats | None = None, estimated: bool = False
) -> Snapshot:
    whole = np.where(known[:, None], policy, RANDOM_POLICY)
    return Snapshot(TICTACTOE, whole, values, estimated=estimated)


def described(
    what: str,
    board: str | None,
    marks: Mapping[int, Marks],
    moves: Sequence[str],
    notes: Sequence[str],
    basis: Basis = "inferred",
) -> dict[str, Any]:
    """A reading as `check --json` prints it. `marks` has an entry for each seat that is covered."""
    some = marks[min(marks)]
    return {
        "call": what,
        "basis": basis,
        "board": board,
        "marks": ",".join(map(mark_name, some)),
        "plays": ",".join(dict.fromkeys(mark_name(marks[seat].own) for seat in sorted(marks))),
        "moves": " and ".join(dict.fromkeys(moves)),
        "seats": [SEATS[seat] for seat in sorted(marks)],
        "samples": None,
        "notes": list(notes),
    }


def declared(
    what: str, game: Rules, policy: Policy, seats: list[int], *, estimated: bool = False
) -> Bot:
    """A bot whose form leaves nothing open. `policy` has rows of zeros where it is silent."""
    known = np.asarray(policy.any(axis=1))
    known[0] = True  # there, zeros mean that it names no move
    known &= np.isin(tables_of(game).mover, seats)
    policy[~known] = random_policy(game, np.flatnonzero(~known))
    reading: dict[str, Any] = dict.fromkeys(["board", "marks", "plays", "moves", "samples"])
    reading |= {"call": what, "basis": "declared", "seats": [SEATS[n] for n in seats], "notes": []}
    return Bot(Snapshot(game, policy, estimated=estimated), known, seats, reading)


def flags(reading: Mapping[str, Any]) -> str:
    """The flags that pin a reading. A program that was only played has none but its seats."""
    seats = reading["seats"][0] if len(reading["seats"]) == 1 else "both"
    parts = {name: reading.get(name) for name in ("board", "marks", "plays", "moves")}
    if reading["basis"] == "played" and reading["board"] is None:
        parts = {}
    parts |= {"seats": seats} | {name: reading.get(name) for name in ("picks", "missing", "ties")}
    settings = [("set", f"{name}={value}") for name, value in reading.get("set", {}).items()]
    return " ".join(
        f"--{name}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"
        for name, value in (*parts.items(), *settings)
        if value is not None and (name not in CHOICES or value in CHOICES[name])
    )
