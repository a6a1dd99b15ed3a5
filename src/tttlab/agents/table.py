"""A value and a visit count for every move in every position: what table learners learn in."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.interface import parts
from tttlab.errors import InputError
from tttlab.game.fieldsets import as_sets, lowest
from tttlab.game.rules import FIELDS
from tttlab.game.symmetry import move_classes, position_classes
from tttlab.game.tables import LEGAL, OPEN, SUCCESSOR, Floats, Integers, prefetch, read_only

INITIAL_VALUE = 0.0
TIES = "random"  # among equally good moves; or lowest, for the lowest field


class Table(NamedTuple):
    """Read the arrays freely; write through `store`, which keeps them in step.

    Moves that share one value (by symmetry, or by leading to the same position) are twins. A
    write goes to all of them, so that reading never needs to know about sharing.
    """

    values: Floats  # [position, field]; -inf where the move is not allowed
    visits: Integers  # [position, field]
    best: Floats  # [position]: the highest value
    greedy: Integers  # [position]: the set of fields that the greedy policy picks from
    allowed: Integers  # [position]: the set of fields that may be chosen
    next_twin: Integers  # [position * FIELDS + field]: links each group of twins into a ring
    lowest_tie: bool
    has_twins: bool = True

    def store(self, position: int, move: int, value: float, visits: int) -> None:
        """Set a move's value, and add `visits` to its count."""
        first = position * FIELDS + move
        while True:
            self._write(position, move, value)
            self.visits[position, move] += visits
            twin = self.next_twin[position * FIELDS + move] if self.has_twins else first
            if twin == first:
                return
            position, move = int(twin // FIELDS), int(twin % FIELDS)

    def rank(self, position: int) -> None:
        self._write(position, 0, self.values[position, 0])

    def _write(self, position: int, move: int, value: float) -> None:
        # Ranking every time is quicker than a test for the need, which cannot be predicted.
        self.best[position], fields = write_and_rank(self.values, position, move, value)
        self.greedy[position] = lowest(fields) if self.lowest_tie else fields

    def expect(self, position: int, move: int) -> None:
        """Fetch what `store` will need for this move, while the game goes on."""
        prefetch(self.values, (position, 0))
        prefetch(self.values, (position, FIELDS - 1))
        prefetch(self.visits, (position, move))
        prefetch(self.best, (position,))


def write_and_rank(values: Floats, position: int, move: int, value: float) -> tuple[float, int]:
    """Set one value. Return the position's highest, and the set of fields that have it."""
    values[position, move] = value
    best = values[position, 0]
    for field in range(1, FIELDS):
        best = values[position, field] if values[position, field] > best else best
    fields = 0
    for field in range(FIELDS):
        fields |= int(values[position, field] == best) << field
    return best, fields


@cache
def _twin_rings(afterstates: bool, symmetry: bool) -> Integers:
    labels = move_classes() if symmetry else np.arange(OPEN * FIELDS).reshape(OPEN, FIELDS)
    if afterstates:
        reached = np.where(LEGAL, SUCCESSOR[:, :FIELDS], 0).astype(np.int64)
        labels = np.where(LEGAL, -(position_classes()[reached] if symmetry else reached), labels)
    order = np.argsort(labels, axis=None, kind="stable")
    _, starts, sizes = np.unique(labels.ravel()[order], return_index=True, return_counts=True)
    following = np.roll(order, -1)
    following[starts + sizes - 1] = order[starts]
    rings = np.empty(OPEN * FIELDS, np.uint16)
    rings[order] = following
    return read_only(rings)


def new_table(
    initial_value: float = INITIAL_VALUE,
    *,
    ties: str = TIES,
    mask_illegal: bool = True,
    symmetry: bool = False,
    afterstates: bool = False,
) -> Table:
    """With `afterstates`, a value belongs to the position that a move leads to."""
    allowed = LEGAL if checks.flag("mask_illegal", mask_illegal) else np.ones_like(LEGAL)
    table = Table(
        values=np.where(allowed, checks.reward("initial_value", initial_value), -np.inf),
        visits=np.zeros((OPEN, FIELDS), np.int64),
        best=np.empty(OPEN),
        greedy=np.empty(OPEN, np.uint16),
        allowed=read_only(as_sets(allowed)),
        next_twin=_twin_rings(afterstates, checks.flag("symmetry", symmetry)),
        lowest_tie=checks.one_of("ties", ties, ("lowest", "random")) == "lowest",
        has_twins=afterstates or symmetry,
    )
    rank_all(table)
    return table


def tables_in(agent: object) -> list[Table]:
    return [part for part in parts(agent) if isinstance(part, Table)]


def rank_all(table: Table) -> None:
    """`Table.rank` for all positions at once."""
    table.best[:] = table.values.max(axis=1)
    fields = as_sets(table.values == table.best[:, None])
    table.greedy[:] = fields & (~fields + 1) if table.lowest_tie else fields


def restore(table: Table, values: Floats, visits: Integers) -> None:
    """Take over saved values. A move that only one of the two tables allows stays as it is."""
    known = np.isfinite(values) & np.isfinite(table.values)
    table.values[known] = values[known]
    table.visits[known] = visits[known]
    if not np.array_equal(table.values.ravel(), table.values.ravel()[table.next_twin]):
        raise InputError("the saved agent learned without symmetry. Set symmetry=false.")
    rank_all(table)
