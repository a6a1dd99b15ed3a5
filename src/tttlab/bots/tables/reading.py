"""A table under one guess at its marks and moves, and the evidence for that guess."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots import conventions, evidence
from tttlab.bots.conventions import FIELD_OF, Marks, mark_name
from tttlab.bots.reading import (
    AFTER_HIGHEST,
    Unreadable,
)
from tttlab.bots.tables.entries import CODES, MOVES, POSITION_VALUES, Entries
from tttlab.game.tables import Floats, Integers
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    FIELDS,
    LEGAL,
    MOVER,
    OPEN,
    RANDOM_POLICY,
    SUCCESSOR,
    SYMMETRIES,
    TURN,
)

_PLACES = 3 ** np.arange(FIELDS)
Mask = NDArray[np.bool_]
CHOICE = LEGAL.sum(axis=1) > 1


@cache
def _digits() -> Integers:
    """Each position's cells: 0 for empty, 1 for X and 2 for O."""
    letters = np.array(ALL_BOARDS).view("U1").reshape(-1, FIELDS)
    return np.asarray((letters == "X") + 2 * (letters == "O"))


@cache
def _position_of_code() -> Integers:
    positions = np.full(CODES, -1)
    positions[_digits() @ _PLACES] = np.arange(len(ALL_BOARDS))
    return positions


class Table:
    """The entries as arrays, in which a mark is its index in `symbols`."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        found = dict.fromkeys(cell for cells, _ in entries.rows for cell in cells)
        # Fields that show their own number while they are empty
        numbered = len(found) > 3 and sum(isinstance(cell, str) for cell in found) == 2
        name = {cell: " " if numbered and type(cell) is int else cell for cell in found}
        self.symbols = _completed(list(dict.fromkeys(name.values())))
        index = {cell: self.symbols.index(name[cell]) for cell in found}
        self.cells = np.array([[index[c] for c in cells] for cells, _ in entries.rows], int)
        self.cells = self.cells.reshape(-1, FIELDS)
        self.movers = np.array(
            [index.get(mover[0], -1) if mover else -1 for _, mover in entries.rows], np.int64
        )

    def values(self, moves: str) -> Floats | None:
        """A row for each entry, with NaN where it is silent. None if a move is not of this form."""
        said = list(self.entries.rows.values())
        if self.entries.kind == POSITION_VALUES:
            return np.asarray(np.array(said) * (1 if moves == AFTER_HIGHEST else -1), np.float64)
        if self.entries.by_field:
            return np.array([list(row.values()) for row in said]).reshape(-1, FIELDS)
        values, field_of = np.full((len(said), FIELDS), np.nan), FIELD_OF[moves]
        for row, entry in enumerate(said):
            for move, value in (entry if isinstance(entry, dict) else {entry: 1.0}).items():
                if move not in field_of:
                    return None
                values[row, field_of[move]] = value
        return values


def _completed(symbols: list[Any]) -> list[Any]:
    """A table that has only begun may not show all three."""
    if len(symbols) > 3:
        shown = ", ".join(map(mark_name, symbols[:8]))
        raise Unreadable(f"its boards hold more than two marks and an empty field: {shown}")
    usual = [(*pair, empty) for pair in conventions.MARK_PAIRS for empty in conventions.EMPTIES]
    return list(next((s for s in usual if len({*s}) == 3 and {*symbols} <= {*s}), symbols))


@dataclass(frozen=True)
class TableReading:
    """A table as the player in one seat."""

    table: Table
    seat: int
    roles: tuple[int, ...]  # the indices of its own mark, the other's and the empty field
    moves: str
    said: Floats
    mirrored: bool  # a board's digits in base 3 start at the last field
    ties: str

    @property
    def marks(self) -> Marks:
        return Marks(*(self.table.symbols[role] for role in self.roles))

    @cached_property
    def cells(self) -> Integers:
        digit = np.empty(3, int)
        digit[list(self.roles)] = (1 + self.seat, 2 - self.seat, 0)
        return np.asarray(digit[self.table.cells[:, ::-1] if self.mirrored else self.table.cells])

    @cached_property
    def positions(self) -> Integers:
        """Each entry's position, or -1 if it cannot occur."""
        return np.asarray(_position_of_code()[self.cells @ _PLACES])

    @property
    def is_after(self) -> bool:
        return self.table.entries.kind == POSITION_VALUES

    @cached_property
    def used(self) -> Mask:
        """The entries that this seat would look up."""
        turn = (self.cells > 0).sum(axis=1) - self.is_after
        movers = self.table.movers
        own = (movers < 0) | (movers == self.roles[0]) | self.is_after
        in_play = (self.positions >= 0) & (self.is_after | (self.positions < OPEN))
        return np.asarray(own & in_play & (turn % 2 == self.seat))

    @cached_property
    def is_reduced(self) -> bool:
        """Whether it holds just one of the boards that are the same when turned or mirrored."""
        classes = (self.cells[self.used][:, SYMMETRIES] @ _PLACES).min(axis=1)
        return len(classes) == len(set(classes.tolist())) > FIELDS

    @cached_property
    def values(self) -> Floats:
        """By position and field, with NaN where the table is silent."""
        by_position = np.full((len(ALL_BOARDS) + 2, *self.said.shape[1:]), np.nan)
        cells, said = self.cells[self.used], self.said[self.used]
        for source in reversed(SYMMETRIES if self.is_reduced else SYMMETRIES[:1]):
            turned = _position_of_code()[cells[:, source] @ _PLACES]
            by_position[turned] = said if self.is_after else said[:, source]
        values = by_position[SUCCESSOR[:, :FIELDS]] if self.is_after else by_position[:OPEN]
        return np.where(np.equal(MOVER, self.seat)[:, None], values, np.nan)

    @cached_property
    def has_row(self) -> Mask:
        return np.asarray((~np.isnan(self.values) & (LEGAL | self.is_moves)).any(axis=1))

    @property
    def is_moves(self) -> bool:
        return self.table.entries.kind == MOVES

    @cached_property
    def best(self) -> Mask:
        values = np.nan_to_num(self.values, nan=0.0)
        allowed = LEGAL | self.is_moves
        values = np.where(allowed, values, -np.inf)
        best = allowed & (values == values.max(axis=1, keepdims=True))
        return np.where(self.has_row[:, None], best, LEGAL)

    @cached_property
    def policy(self) -> Floats:
        best = self.best
        if self.ties != "random":
            fields = np.where(best, np.arange(FIELDS), np.nan)
            pick = np.nanmin if self.ties == "lowest" else np.nanmax
            best = fields == pick(fields, axis=1, keepdims=True)
        return np.asarray(best / best.sum(axis=1, keepdims=True))

    @cached_property
    def reach(self) -> Floats:
        """The chance of having to choose in each position, against a random player."""
        reach = np.zeros(len(ALL_BOARDS) + 2)
        reach[0] = 1.0
        for turn in range(FIELDS):
            rows = np.flatnonzero(turn == TURN)
            chance = (self.policy if turn % 2 == self.seat else RANDOM_POLICY)[rows]
            np.add.at(reach, SUCCESSOR[rows, :FIELDS], reach[rows, None] * chance)
        return np.asarray(reach[:OPEN] * (self.seat == MOVER) * CHOICE)

    @cached_property
    def gain(self) -> float:
        return evidence.gain(self.policy, self.seat)

    @property
    def coverage(self) -> float:
        return float(self.reach[self.has_row].sum() / self.reach.sum())

    @property
    def has_opinions(self) -> bool:
        return bool((self.best != LEGAL)[self.reach > 0].any())

    @property
    def share_in_turn(self) -> float:
        """That of its boards on which the players have taken turns."""
        counts = np.abs((self.cells == 1).sum(axis=1) - (self.cells == 2).sum(axis=1))
        return float((counts <= 1).mean())

    def rule_keeping(self) -> float:
        """The share of entries that can occur, and that single out free fields and no others."""
        cells, keeps = self.cells, self.share_in_turn
        if not self.is_after:
            values = np.nan_to_num(self.said, nan=0.0)
            ordered = np.sort(np.where(cells > 0, values, np.nan), axis=1)[:, :1]
            # Taken fields that were never played all hold one value, and free ones hold others.
            plain = ((values == ordered) | (cells == 0)).all(axis=1)
            named = (~np.isnan(self.said) & (cells > 0)).any(axis=1)
            keeps += float((plain if self.table.entries.by_field else ~named).mean())
        return keeps

    def skill(self) -> Floats:
        """How much more often than by chance it is right, by entry or else by position."""
        greedy = self.best / self.best.sum(axis=1, keepdims=True)
        gain = ((greedy - RANDOM_POLICY) * evidence.right_moves()).sum(axis=1)
        if self.is_after:
            return np.asarray(gain)
        return np.where(self.used, gain[np.where(self.used, self.positions, 0)], 0.0)
