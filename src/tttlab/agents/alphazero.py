"""AlphaZero (Silver et al., 2018): a network for priors p and a value v, taught by its own search.

The search walks down by the highest Q(s, a) + c p(s, a) sqrt(N(s)) / (1 + N(s, a)), and the move is
drawn by the root's visits. With their shares pi and the game's result z, the network lowers

(z - v)^2 - pi . log p

Its policy is the move with the highest prior: it is graded without its search.
"""

import math
from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.agents.network import HIDDEN, Network, new_network
from tttlab.agents.replay import BATCH_SIZE, Replay, new_replay
from tttlab.agents.softmax import choose, softmax
from tttlab.agents.traits import Traits, having
from tttlab.agents.tree import ROOT, Tree, new_tree
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.tables import Floats, Policy

# Both are high: a network that no opponent can beat must have met poor moves too.
C = 4.0
NOISE = 0.5  # the share of the root's priors that is drawn from Dirichlet(1)


class AlphaZero(NamedTuple):
    network: Network  # an output for each move, and then one for the value
    tree: Tree
    replay: Replay
    searched: Floats  # [turn, move]: pi in the game in progress
    scratch: Floats  # [move]

    @property
    def default_episodes(self) -> int:
        return 20_000

    def predict(self, position: int, p: Floats) -> float:
        """Fill `p` with the priors, and return the value."""
        free = self.tree.tables.free[position]
        self.network.forward(position)
        for move in range(len(p)):
            if free >> move & 1:
                p[move] = self.network.output(move)
        softmax(p, free)
        return math.tanh(self.network.output(len(p)))

    def evaluate(self, position: int, priors: Floats, is_root: bool, rng: Rng) -> float:
        """`predict` for the search, with noise at its root."""
        value = self.predict(position, priors)
        if is_root:
            noise, free, total = self.scratch, self.tree.tables.free[position], 0.0
            for move in range(len(priors)):
                noise[move] = -math.log(1 - rng.random()) if free >> move & 1 else 0.0
                total += noise[move]
            for move in range(len(priors)):
                priors[move] += NOISE * (noise[move] / total - priors[move])
        return value

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self.tree.search(self, position, rng)
        pi = self.searched[self.tree.tables.turn[position]]
        for move in range(len(pi)):
            pi[move] = self.tree.visits[ROOT, move] / self.tree.simulations
        return choose(pi, rng)

    def learn(self, game: Game, rng: Rng) -> None:
        replay, p, ended = self.replay, self.scratch, game.positions[game.length]
        if ended >= self.tree.tables.forfeit:
            return  # a forfeit says nothing about who would have won
        for turn in game.turns():
            kept = replay.samples[replay.next_slot()]
            kept["position"], kept["z"] = game.positions[turn], self.tree.result(ended, game.seat)
            for move in range(len(p)):
                kept["pi"][move] = self.searched[turn, move]
        if not replay.added[0]:
            return
        for _ in range(replay.batch_size):
            kept = replay.samples[replay.random_slot(rng)]
            v = self.predict(kept["position"], p)
            for move in range(len(p)):
                if p[move] != kept["pi"][move]:  # both are 0 for an illegal move
                    self.network.add_error(move, (p[move] - kept["pi"][move]) / replay.batch_size)
            self.network.add_error(len(p), 2 * (v - kept["z"]) * (1 - v * v) / replay.batch_size)
            self.network.backward()
        self.network.step(game.clock)

    def policy(self, out: Policy) -> None:
        self.network.policy(out)

    def write_values(self, out: Floats) -> None:
        """The priors, since they are what its policy goes by."""
        for position in range(len(out)):
            self.predict(position, out[position])

    def arrays_to_save(self) -> dict[str, Floats]:
        return {}  # all that it learns is in the network


@having(Traits(hears_rewards=False, may_err=False))
def alphazero(
    *,
    simulations: int = 50,
    hidden: int = HIDDEN,
    learning_rate: float = 0.006,
    batch_size: int = BATCH_SIZE,
    game: Rules | str = TICTACTOE,
) -> AlphaZero:
    """A network for policy and value that learns from its own tree search."""
    game = as_game(game)
    return AlphaZero(
        new_network(game.moves + 1, hidden=hidden, learning_rate=learning_rate, game=game),
        new_tree(game, simulations, lambda n: C * np.sqrt(n), lambda n: 1 / (1 + n)),
        new_replay(batch_size, position=np.int64, z=float, pi=(float, (game.moves,))),
        searched=np.zeros((game.fields, game.moves)),
        scratch=np.zeros(game.moves),
    )
