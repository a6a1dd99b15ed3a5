"""Finds what a function compares its cells with, by handing it cells that take note."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tttlab.game.rules import Rules
from tttlab.game.tables import Game, tables_of
from tttlab.players.convention import Convention, Marks
from tttlab.usercode import watching

_GAMES = 4
_MOST_COMPARISONS = 5_000  # in one call: a search has long shown its marks by then
_USUAL_EMPTIES = (None, 0, "", " ", ".", "-", "_")


class _Enough(BaseException):
    """It is no Exception, so that the function's own handlers let it pass."""


@dataclass
class Compared:
    marks: list[Any] = field(default_factory=list)  # those of the board
    others: list[Any] = field(default_factory=list)  # values that no cell ever has


class _Notes:
    def __init__(self) -> None:
        self.values: dict[Any, None] = {}
        self.left = 0  # comparisons, until the call is ended. Below 0, nothing is noted
        self._kinds = {kind: self._noting(kind) for kind in (str, int)}

    def _noting(self, kind: Any) -> type:
        def equals(cell: Any, other: Any) -> bool:
            self._note(other)
            return bool(kind(cell) == other)

        differs = {"__ne__": lambda cell, other: not equals(cell, other)}
        return type(kind.__name__, (kind,), {"__eq__": equals, "__hash__": kind.__hash__} | differs)

    def _note(self, value: Any) -> None:
        self.left -= 1
        if self.left == 0:
            raise _Enough
        if self.left > 0 and type(value) in (str, int, bool, type(None)):
            self.values[value] = None

    def cell(self, value: Any) -> Any:
        return self._kinds[type(value)](value) if type(value) in self._kinds else value


def _some_positions(game: Game) -> Iterator[int]:
    tables, rng = tables_of(game), random.Random(0)
    for _ in range(_GAMES):
        position = 0
        while position < tables.open:
            yield position
            following = tables.successor[position].tolist()
            position = rng.choice([each for each in following if each < tables.forfeit])


def compared_marks(
    game: Rules, marks: list[Marks], convention: Convention, call: Callable[[list[Any], int], Any]
) -> Compared:
    """`call` takes cells and a seat, and `marks` has those of each seat."""
    notes, positions = _Notes(), list(_some_positions(game))
    for seat in convention.wanted_seats:
        for position in (at for at in positions if tables_of(game).mover[at] == seat):
            cells = marks[seat].cells(game.text(position), seat)
            notes.left = _MOST_COMPARISONS
            # An error shows again in the walk, which reports it.
            with suppress(Exception, SystemExit, _Enough), watching("Its move"):
                call([notes.cell(each) for each in cells], seat)
    notes.left = 0

    own, empty = marks[0][:2], marks[0].cells(game.text(0), 0)
    # A function may accept several kinds of empty field, if the real one is among them.
    empties = (*empty, *_USUAL_EMPTIES) if any(each in notes.values for each in empty) else empty
    return Compared(
        [value for value in notes.values if value in own],
        [value for value in notes.values if value not in (*own, *empties)][:4],
    )
