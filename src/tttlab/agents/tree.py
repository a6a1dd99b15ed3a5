"""Monte Carlo tree search. Each simulation walks down the tree by the highest

Q(s, a) + by_parent[N(s)] P(s, a) by_child[N(s, a)]

until it leaves the tree, adds that position, and backs its value up. A guide gives the new
position's value and priors P. UCT and AlphaZero's search differ in the guide and the two tables.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Rng
from tttlab.game.fieldsets import first, pick
from tttlab.game.tables import Floats, Game, Integers, Tables, read_only, tables_of

MAX_SIMULATIONS = 100_000
ROOT = 0


class Guide(Protocol):
    def evaluate(self, position: int, priors: Floats, is_root: bool, rng: Any) -> float:
        """Fill `priors`, and return what the position is worth to its mover, from -1 to 1."""


class Tree(NamedTuple):
    """Working memory, by node and move. A position that is reached in two ways has two nodes."""

    tables: Tables
    simulations: int
    by_parent: Floats
    by_child: Floats
    child: Integers  # its node, once the move has been visited
    visits: Integers
    mean: Floats  # Q, for the mover; -inf for an illegal move
    prior: Floats
    bonus: Floats  # prior * by_child[visits], kept so that a choice needs no look-up
    path: Integers  # [depth]: the node, the move and the mover of the simulation in progress

    def result(self, ended: int, seat: int) -> float:
        """1, 0 or -1 for a seat, once the game is over."""
        return float(-self.tables.worth[ended] if seat else self.tables.worth[ended])

    def search(self, guide: Guide, root: int, rng: Rng | None) -> None:
        """Grow a new tree, whose `visits[ROOT]` count the simulations. `rng` breaks ties."""
        tables, nodes = self.tables, 0
        for simulation in range(self.simulations + 1):  # the first only adds the root
            position, node, visits, depth = root, ROOT, simulation, 0
            while visits and position < tables.open:
                move = self._select(node, visits, rng)
                self.path[depth, 0], self.path[depth, 1] = node, move
                self.path[depth, 2] = tables.mover[position]
                depth += 1
                position = int(tables.successor[position, move])
                visits = self.visits[node, move]
                if not visits:
                    self.child[node, move] = nodes
                node = self.child[node, move]
            if position < tables.open:
                value = guide.evaluate(position, self.prior[nodes], depth == 0, rng)
                value *= 1.0 - 2.0 * tables.mover[position]
                self._add(nodes, position)
                nodes += 1
            else:
                value = self.result(position, 0)
            for step in range(depth):  # the value is the first seat's
                sign = 1 - 2 * self.path[step, 2]
                self._back_up(self.path[step, 0], self.path[step, 1], sign * value)

    def _select(self, node: int, visits: int, rng: Rng | None) -> int:
        weight, highest, moves = self.by_parent[visits], -np.inf, 0
        for move in range(self.tables.rules.moves):
            score = self.mean[node, move] + weight * self.bonus[node, move]
            highest = score if score > highest else highest
        for move in range(self.tables.rules.moves):
            score = self.mean[node, move] + weight * self.bonus[node, move]
            moves |= int(score == highest) << move
        return first(moves) if rng is None else pick(moves, rng)

    def _add(self, node: int, position: int) -> None:
        free = self.tables.free[position]
        for move in range(self.tables.rules.moves):
            self.visits[node, move] = 0
            self.mean[node, move] = 0.0 if free >> move & 1 else -np.inf
            self.bonus[node, move] = self.prior[node, move] * self.by_child[0]

    def _back_up(self, node: int, move: int, value: float) -> None:
        visits = self.visits[node, move] + 1
        self.visits[node, move] = visits
        self.mean[node, move] += (value - self.mean[node, move]) / visits
        self.bonus[node, move] = self.prior[node, move] * self.by_child[visits]

    def arrays_to_save(self) -> dict[str, Floats]:
        return {}


def new_tree(
    game: Game,
    simulations: int,
    by_parent: Callable[[Floats], Floats],
    by_child: Callable[[Floats], Floats],
) -> Tree:
    simulations = checks.whole("simulations", simulations, 1, MAX_SIMULATIONS)
    counts, shape = np.arange(simulations + 1.0), (simulations + 1, game.moves)
    return Tree(
        tables_of(game),
        simulations,
        read_only(by_parent(counts)),
        read_only(by_child(counts)),
        child=np.zeros(shape, np.int32),
        visits=np.zeros(shape, np.int32),
        mean=np.zeros(shape),
        prior=np.zeros(shape),
        bonus=np.zeros(shape),
        path=np.zeros((game.longest, 3), np.int64),
    )
