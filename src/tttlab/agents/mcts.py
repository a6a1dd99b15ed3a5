"""UCT (Kocsis and Szepesvári, 2006): a tree search that values a position by one random play-out.

It walks down by the highest Q(s, a) + c sqrt(ln N(s) / N(s, a)), after trying each move once, and
plays the move that it visited most. It learns nothing, and training/sampling.py finds its policy.
"""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Rng
from tttlab.agents.traits import Traits, having
from tttlab.agents.tree import ROOT, Tree, new_tree
from tttlab.game.fieldsets import pick
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats

C = 2.0  # for results from -1 to 1, as in OpenSpiel's examples


class MCTS(NamedTuple):
    tree: Tree

    @property
    def default_episodes(self) -> int:
        return 100_000

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        tree = self.tree
        tree.search(self, position, rng)
        best, moves = -np.inf, 0
        for move in range(tree.tables.rules.moves):
            rank = tree.visits[ROOT, move] + tree.mean[ROOT, move] / 4  # the mean only breaks ties
            if rank > best:
                best, moves = rank, 0
            moves |= int(rank == best) << move
        return pick(moves, rng)

    def evaluate(self, position: int, priors: Floats, is_root: bool, rng: Rng) -> float:
        tables = self.tree.tables
        for move in range(tables.rules.moves):
            priors[move] = 1.0
        seat = tables.mover[position]
        while position < tables.open:
            position = int(tables.successor[position, pick(tables.free[position], rng)])
        return self.tree.result(position, seat)


@having(Traits(hears_rewards=False, may_err=False))
def mcts(*, simulations: int = 100, game: GameLike = TICTACTOE) -> MCTS:
    """A player that searches anew before each move."""
    return MCTS(
        new_tree(
            as_game(game),
            simulations,
            by_parent=lambda n: C * np.sqrt(np.log(np.maximum(n, 2))),
            by_child=lambda n: np.maximum(n, 1e-12) ** -0.5,  # so untried moves come first
        )
    )
