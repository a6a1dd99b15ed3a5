"""The ways to read a table's boards and moves, and what the table itself shows of them.

How well a reading plays is no evidence: the learners that people bring have bugs.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.conventions import FIELD_OF, Marks
from tttlab.bots.reading import CELL_ORDERS, HIGHEST, LOWEST
from tttlab.bots.tables.entries import CODES, MOVES, POSITION_VALUES, Entries
from tttlab.game.tables import WIN, Floats
from tttlab.game.tictactoe import (
    ALL_BOARDS,
    FIELDS,
    LEGAL,
    MOVER,
    OPEN,
    OUTCOME,
    SUCCESSOR,
    SYMMETRIES,
)

Mask = NDArray[np.bool_]
AFTER = SUCCESSOR[:, :FIELDS]
WINS = LEGAL & (OUTCOME[AFTER, MOVER[:, None]] == WIN)
_PLACES = 3 ** np.arange(FIELDS)


@cache
def _position_of_code() -> NDArray[np.int64]:
    """By a board in base 3, with 1 for X and 2 for O. It is -1 if the board cannot occur."""
    letters = np.array(ALL_BOARDS).view("U1").reshape(-1, FIELDS)
    positions = np.full(CODES, -1)
    positions[((letters == "X") + 2 * (letters == "O")) @ _PLACES] = np.arange(len(ALL_BOARDS))
    return positions


def highest(values: Floats, among: Mask) -> Mask:
    return np.asarray(among & (values == np.where(among, values, -np.inf).max(axis=1)[:, None]))


@dataclass(frozen=True, eq=False)
class Layout:
    """A table with one mark as the empty field, one order of cells and one form of move."""

    table: Entries
    empty: int
    order: str
    moves: str | None  # None for values of positions

    @property
    def marks(self) -> list[int]:
        return [mark for mark in range(3) if mark != self.empty]

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        return self.table.cells[:, CELL_ORDERS[self.order]]

    def by_field(self, columns: Floats | Mask) -> Floats:
        """The table's columns in the order of the fields. Values of positions have only one."""
        if self.moves is None:
            return np.asarray(columns[:, 0], np.float64)
        rows = np.full(self.cells.shape, np.nan)
        rows[:, [FIELD_OF[self.moves][move] for move in self.table.moves]] = columns
        return rows

    @cached_property
    def share_in_turn(self) -> float:
        """That of its boards on which the players have taken turns."""
        one, other = ((self.cells == mark).sum(axis=1) for mark in self.marks)
        return float((np.abs(one - other) <= 1).mean())

    @cached_property
    def share_on_free(self) -> float:
        """That of its rows which treat all taken fields alike, or else prefer a free one."""
        if self.moves is None:
            return 1.0
        values = np.nan_to_num(self.by_field(self.table.values), nan=-np.inf, neginf=-np.inf)
        taken = self.cells != self.empty
        telling = (values != values[:, :1]).any(axis=1) & (taken.sum(axis=1) < FIELDS)
        if not telling.any():
            return 1.0
        alike = (highest(values, taken) == taken).all(axis=1)
        prefers_free = ~(highest(values, np.ones_like(taken)) & taken).any(axis=1)
        if self.table.kind == MOVES:
            return float(prefers_free[telling].mean())
        return float(max(alike[telling].mean(), prefers_free[telling].mean()))

    @cached_property
    def all_views(self) -> list["View"]:
        """For each seat and mark, the usual mark first."""
        return [View(self, seat, self.marks[seat - n]) for seat in range(2) for n in range(2)]

    @cached_property
    def views(self) -> list["View"]:
        """Those in which it prefers some move."""
        return [view for view in self.all_views if view.has_preference.any()]


@dataclass(frozen=True, eq=False)
class View:
    """A layout as the player of one mark in one seat looks things up in it."""

    layout: Layout
    seat: int
    own: int

    @property
    def is_after(self) -> bool:
        return self.layout.table.kind == POSITION_VALUES

    @property
    def marks(self) -> Marks:
        roles = (self.own, 3 - self.own - self.layout.empty, self.layout.empty)
        return Marks(*(self.layout.table.symbols[role] for role in roles))

    @cached_property
    def digits(self) -> NDArray[np.int64]:
        """Its boards with 1 for the mark that starts, and 2 for the other."""
        digit_of = np.full(3, 2 - self.seat)
        digit_of[[self.layout.empty, self.own]] = 0, 1 + self.seat
        return digit_of[self.layout.cells]

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """Each entry's position, or -1 if this player would never look it up."""
        positions, movers = _position_of_code()[self.digits @ _PLACES], self.layout.table.movers
        is_used = ((self.digits > 0).sum(axis=1) - self.is_after) % 2 == self.seat
        if not self.is_after:
            is_used &= (positions < OPEN) & ((movers < 0) | (movers == self.own))
        return np.where(is_used, positions, -1)

    @cached_property
    def is_reduced(self) -> bool:
        """Whether it holds just one of the boards that are the same when turned or mirrored."""
        classes = (self.digits[self.positions >= 0][:, SYMMETRIES] @ _PLACES).min(axis=1)
        by_chance = FIELDS if self.layout.table.kind == MOVES else 50  # in a learner's first games
        return len(classes) == len(set(classes.tolist())) > by_chance

    @cached_property
    def values(self) -> Floats:
        """By position and field, with NaN where the table is silent."""
        used = self.positions >= 0
        digits, said = self.digits[used], self.layout.by_field(self.layout.table.values)[used]
        by_position = np.full((len(OUTCOME), *said.shape[1:]), np.nan)
        for source in reversed(SYMMETRIES if self.is_reduced else SYMMETRIES[:1]):
            turned = _position_of_code()[digits[:, source] @ _PLACES]
            by_position[turned] = said if self.is_after else said[:, source]
        return by_position[AFTER] if self.is_after else by_position[:OPEN]

    @cached_property
    def filled(self) -> Floats:
        return np.where(np.isnan(self.values), self.layout.table.default or 0.0, self.values)

    @cached_property
    def allowed(self) -> Mask:
        """A table of moves may name a taken field. One of values is asked about the free ones."""
        return LEGAL | (self.layout.table.kind == MOVES)

    @cached_property
    def has_row(self) -> Mask:
        return np.asarray((~np.isnan(self.values) & self.allowed).any(axis=1))

    @cached_property
    def has_preference(self) -> Mask:
        return np.asarray((highest(self.filled, self.allowed) != self.allowed).any(axis=1))

    @cached_property
    def leads_on(self) -> Mask:
        """The entries whose tried moves all lead to another entry, or to the end of the game."""
        over = np.ones(len(OUTCOME) - OPEN, bool)
        known = np.concatenate([self.has_row, over])
        has_known_reply = np.concatenate([(known[AFTER] & LEGAL).any(axis=1), over])
        tried = LEGAL & (self.filled != (self.layout.table.default or 0.0))
        leads_on = ~(tried & ~has_known_reply[AFTER]).any(axis=1)
        return np.asarray((self.positions >= 0) & leads_on[self.positions])

    @cached_property
    def wins_marked(self) -> dict[str, float]:
        """How far the moves that win at once hold the highest values of their rows, or the lowest.

        Their values are the reward itself, whatever a learner gets wrong further back. 1 is
        always, and 0 is as often as any move, or on too few boards to tell.
        """
        has_value = LEGAL & (~np.isnan(self.values) | (self.layout.table.kind == MOVES))
        rows = self.has_preference & (WINS.sum(axis=1) == 1) & (WINS & has_value).any(axis=1)
        if not rows.any():
            return {HIGHEST: 0.0, LOWEST: 0.0}
        # A missing value of a position may stand for 0.5 as well as for 0.
        legal = (has_value if self.is_after else LEGAL)[rows]
        values = self.filled[rows].clip(-1e300, 1e300)
        # Rows that training never touched may hold small random numbers.
        spread = np.nanmax(free := np.where(legal, values, np.nan), 1) - np.nanmin(free, 1)
        trained = spread > np.quantile(spread, 0.98) / 20
        scores = {}
        for pick, sign in ((HIGHEST, 1), (LOWEST, -1)):
            best = highest(sign * values, legal)
            by_chance = (best.sum(axis=1) / legal.sum(axis=1))[trained].sum()
            hits = (best & WINS[rows])[trained].sum()
            scores[pick] = (hits - by_chance) / (trained.sum() - by_chance + 5)
        return scores

    @cached_property
    def takes_win(self) -> NDArray[np.int64]:
        """By entry: 1 if a winning move is the best, -1 if another is, and 0 if there is none."""
        takes = np.where((highest(self.filled, LEGAL) & WINS).any(axis=1), 1, -1)
        by_position = takes * (WINS.any(axis=1) & self.has_preference)
        return np.where(self.positions >= 0, by_position[self.positions.clip(max=OPEN - 1)], 0)
