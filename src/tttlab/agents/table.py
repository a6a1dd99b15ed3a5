"""A value and a visit count for every move in every position: what table learners learn in."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.interface import parts
from tttlab.errors import InputError
from tttlab.game.fieldsets import as_sets, lowest
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.symmetry import move_classes, position_classes
from tttlab.game.tables import (
    Floats,
    Game,
    Integers,
    assume_width,
    batches,
    index_type,
    legal,
    policy_shape,
    prefetch,
    read_only,
    tables_of,
)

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
    next_twin: Integers  # [position * moves + field]: links twins into rings, if it has any
    lowest_tie: bool
    has_twins: bool = True
    rules: Game = TICTACTOE

    def store(self, position: int, move: int, value: float, visits: int) -> None:
        """Set a move's value, and add `visits` to its count."""
        moves = self.rules.moves
        assume_width(self.values, moves)
        assume_width(self.visits, moves)
        first = position * moves + move
        while True:
            self.visits[position, move] += visits  # first, as only this index can be checked
            self._write(position, move, value)
            twin = self.next_twin[position * moves + move] if self.has_twins else first
            if twin == first:
                return
            position, move = int(twin // moves), int(twin % moves)

    def rank(self, position: int) -> None:
        self._write(position, 0, self.values[position, 0])

    def _write(self, position: int, move: int, value: float) -> None:
        # Ranking every time is quicker than a test for the need, which cannot be predicted.
        self.best[position], fields = write_and_rank(self.rules, self.values, position, move, value)
        self.greedy[position] = lowest(fields) if self.lowest_tie else fields

    def expect(self, position: int, move: int) -> None:
        """Fetch what `store` will need for this move, while the game goes on."""
        assume_width(self.values, self.rules.moves)
        assume_width(self.visits, self.rules.moves)
        prefetch(self.values, (position, 0))
        prefetch(self.values, (position, self.rules.moves - 1))
        prefetch(self.visits, (position, move))
        prefetch(self.best, (position,))


def write_and_rank(
    game: Game, values: Floats, position: int, move: int, value: float
) -> tuple[float, int]:
    """Set one value. Return the position's highest, and the set of fields that have it."""
    values[position, move] = value
    best = values[position, 0]
    for field in range(1, game.moves):
        best = values[position, field] if values[position, field] > best else best
    fields = 0
    for field in range(game.moves):
        fields |= int(values[position, field] == best) << field
    return best, fields


@cache
def _twin_rings(game: Game, afterstates: bool, symmetry: bool) -> Integers:
    tables = tables_of(game)
    count = tables.open * game.moves
    if not (afterstates or symmetry):
        return read_only(np.empty(0, index_type(count)))
    rings = np.empty(count, index_type(count))
    for rows in game.layers():
        entries = np.arange(rows.start * game.moves, rows.stop * game.moves, dtype=np.int32)
        labels = move_classes(game, rows).ravel() if symmetry else entries
        if afterstates:
            made = tables.successor[rows, : game.moves].ravel()
            made = position_classes(game).take(made, mode="clip") if symmetry else made
            # Either seat may be able to make a position, and it is not worth the same to both.
            made = 2 * made.astype(np.int32) + tables.mover[rows].repeat(game.moves)
            labels = np.where(legal(game, rows).ravel(), -made, labels)
        order = np.argsort(labels, kind="stable")
        ring, labels = entries[order], labels[order]
        lasts = np.flatnonzero(np.append(labels[1:] != labels[:-1], True))
        rings[ring] = np.roll(ring, -1)
        rings[ring[lasts]] = ring[np.append(0, lasts[:-1] + 1)]
    return read_only(rings)


def new_table(
    initial_value: float = INITIAL_VALUE,
    *,
    ties: str = TIES,
    mask_illegal: bool = True,
    symmetry: bool = False,
    afterstates: bool = False,
    game: GameLike = TICTACTOE,
) -> Table:
    """With `afterstates`, a value belongs to the position that a move leads to."""
    game = as_game(game)
    shape, allowed = policy_shape(game), tables_of(game).free
    values = np.zeros(shape)  # which takes no memory until it is written to
    if checks.reward("initial_value", initial_value):
        values[:] = initial_value
    if checks.flag("mask_illegal", mask_illegal):
        values[~legal(game)] = -np.inf
    else:
        allowed = read_only(np.full_like(allowed, (1 << game.moves) - 1))
    table = Table(
        values=values,
        visits=np.zeros(shape, np.int64),
        best=np.empty(len(values)),
        greedy=np.empty_like(allowed),
        allowed=allowed,
        next_twin=_twin_rings(game, afterstates, checks.flag("symmetry", symmetry)),
        lowest_tie=checks.one_of("ties", ties, ("lowest", "random")) == "lowest",
        has_twins=afterstates or symmetry,
        rules=game,
    )
    rank_all(table)
    return table


def tables_in(agent: object) -> list[Table]:
    return [part for part in parts(agent) if isinstance(part, Table)]


def rank_all(table: Table) -> None:
    """`Table.rank` for all positions at once."""
    for rows in batches(table.rules):
        by_move = table.values[rows].T.copy()  # NumPy is slow along short rows
        table.best[rows] = by_move.max(axis=0)
        fields = as_sets((by_move == table.best[rows]).T)
        table.greedy[rows] = fields & (~fields + 1) if table.lowest_tie else fields


def restore(table: Table, values: Floats, visits: Integers) -> None:
    """Take over saved values. A move that only one of the two tables allows stays as it is."""
    known = np.isfinite(values) & np.isfinite(table.values)
    np.copyto(table.values, values, where=known)
    np.copyto(table.visits, visits, where=known)
    entries = table.values.ravel()
    if table.has_twins and not np.array_equal(entries, entries[table.next_twin]):
        raise InputError("the saved agent learned without symmetry. Set symmetry=false.")
    rank_all(table)
