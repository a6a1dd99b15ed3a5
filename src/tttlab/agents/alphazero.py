"""AlphaZero (Silver et al., 2018): a network for priors p and a value v, taught by its own search.

The search walks down by the highest Q(s, a) + c p(s, a) sqrt(N(s)) / (1 + N(s, a)), and the move is
drawn by the root's visits. With their shares pi and the game's result z, the network lowers

(z - v)^2 - pi . log p

It is graded on its highest prior or, with `eval_simulations`, on a search with no chance in it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.augmentation import Augmentation, new_augmentation
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.memo import Memo, new_memo
from tttlab.agents.network import HIDDEN, Network, new_network
from tttlab.agents.replay import BATCH_SIZE, Replay, new_replay
from tttlab.agents.softmax import choose, softmax
from tttlab.agents.traits import Traits, having
from tttlab.agents.tree import MAX_SIMULATIONS, ROOT, Tree, new_tree
from tttlab.agents.visits import Visits, new_visits
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Game, Integers, Policy, tables_of

# Both are high: a network that no opponent can beat must have met poor moves too.
C = 4.0
NOISE = 0.5  # the share of the root's priors that is drawn from Dirichlet(1)


class AlphaZero(NamedTuple):
    network: Network  # an output for each move, and then one for the value
    tree: Tree
    replay: Replay
    searched: Floats  # [turn, move]: pi in the game in progress
    scratch: Floats  # [move]
    augmentation: Augmentation
    visits: Visits
    predictions: Memo  # the priors, and then the value
    eval_tree: Tree | None
    seats: Integers  # [position]: working memory of `_search_policy`

    @property
    def default_episodes(self) -> int:
        return 20_000

    @property
    def reports(self) -> tuple[str, ...]:
        return ("loss",)

    def predict(self, position: int, p: Floats) -> float:
        """Fill `p` with the priors, and return the value."""
        free = self.tree.tables.free[position]
        self.network.forward(position)
        for move in range(len(p)):
            if free >> move & 1:
                p[move] = self.network.output(move)
        softmax(p, free)
        return math.tanh(self.network.output(len(p)))

    def evaluate(self, position: int, priors: Floats, is_root: bool, rng: Rng | None) -> float:
        """`predict` for the search, with noise at its root if there is an `rng`."""
        row, is_known = self.predictions.find(position)
        if not is_known:
            row[-1] = self.predict(position, row[:-1])
        for move in range(self.tree.tables.rules.moves):
            priors[move] = row[move]
        if rng is not None and is_root:
            noise, free, total = self.scratch, self.tree.tables.free[position], 0.0
            for move in range(len(priors)):
                noise[move] = -math.log(1 - rng.random()) if free >> move & 1 else 0.0
                total += noise[move]
            for move in range(len(priors)):
                priors[move] += NOISE * (noise[move] / total - priors[move])
        return float(row[-1])

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        self.tree.search(self, position, rng)
        pi = self.searched[self.tree.tables.turn[position]]
        for move in range(len(pi)):
            pi[move] = self.tree.visits[ROOT, move] / self.tree.simulations
        return choose(pi, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        self.visits.add(episode)
        replay, ended = self.replay, episode.positions[episode.length]
        if ended >= self.tree.tables.forfeit:
            return  # a forfeit says nothing about who would have won
        for turn in episode.turns():
            kept = replay.samples[replay.next_slot()]
            kept["position"], kept["z"] = (
                episode.positions[turn],
                self.tree.result(ended, episode.seat),
            )
            for move in range(len(self.scratch)):
                kept["pi"][move] = self.searched[self.tree.tables.turn[kept["position"]], move]
        if not replay.added[0]:
            return
        for _ in range(max(len(self.augmentation.images), 1)):  # images multiply the samples
            for _ in range(replay.batch_size):
                self.add_gradient(replay.random_slot(rng), rng)
            self.network.step(episode.clock)
        self.predictions.forget()

    def add_gradient(self, slot: int, rng: Rng) -> None:
        """That of one sample's loss."""
        kept, size, p = self.replay.samples[slot], self.replay.batch_size, self.scratch
        position, moves = self.augmentation.draw(kept["position"], rng)
        v = self.predict(position, p)
        loss = (v - kept["z"]) ** 2
        for move in range(len(p)):
            pi, there = kept["pi"][move], moves[move]
            if p[there] != pi:  # both are 0 for an illegal move
                self.network.add_error(there, (p[there] - pi) / size)
                loss -= pi * math.log(max(p[there], 1e-300))
        self.network.add_error(len(p), 2 * (v - kept["z"]) * (1 - v * v) / size)
        self.network.add_loss(loss)
        self.network.backward()

    def policy(self, out: Policy) -> None:
        self.network.policy(out)
        _search_policy(self, self.eval_tree, out)
        self.predictions.forget()

    def report(self, out: Floats) -> None:
        out[0] = self.network.mean_loss()

    def write_values(self, out: Floats) -> None:
        """The priors, since they are what its policy goes by."""
        for position in range(len(out)):
            self.predict(position, out[position])

    def arrays_to_save(self) -> dict[str, Floats]:
        return {}  # all that it learns is in the network


def _search_policy(agent: AlphaZero, tree: Tree | None, out: Policy) -> None:
    """Put the search's move into `out`, wherever an opponent can lead the agent's own play."""
    if tree is not None:
        tables, seats = tree.tables, agent.seats  # a bit for each seat in which it gets there
        for position in range(len(seats)):
            seats[position] = 0 if position else 3
        for position in range(tables.open):
            own, chosen = 1 << tables.mover[position], -1
            if seats[position] & own:
                chosen = _best_move(agent, tree, position)
                for move in range(out.shape[1]):
                    out[position, move] = move == chosen
            for move in range(out.shape[1] if seats[position] else 0):
                following = tables.successor[position, move]
                seats[following] |= seats[position] & (3 if move == chosen else 3 - own)


def _best_move(agent: AlphaZero, tree: Tree, position: int) -> int:
    """The one that a search visits most, and of those the one with the highest mean."""
    tree.search(agent, position, None)
    best, highest = 0, -math.inf
    for move in range(tree.tables.rules.moves):
        rank = tree.visits[ROOT, move] + tree.mean[ROOT, move] / 4
        if rank > highest:
            best, highest = move, rank
    return best


def _new_tree(game: Game, simulations: int) -> Tree:
    return new_tree(game, simulations, lambda n: C * np.sqrt(n), lambda n: 1 / (1 + n))


@having(Traits(hears_rewards=False, may_err=False))
def alphazero(
    *,
    simulations: int = 50,
    hidden: int | Sequence[int] = HIDDEN,
    learning_rate: float = 0.006,
    batch_size: int = BATCH_SIZE,
    symmetry: bool = False,
    eval_simulations: int = 0,
    game: GameLike = TICTACTOE,
) -> AlphaZero:
    """A network for policy and value that learns from its own tree search."""
    game = as_game(game)
    eval_simulations = checks.whole("eval_simulations", eval_simulations, 0, MAX_SIMULATIONS)
    return AlphaZero(
        new_network(game.moves + 1, hidden=hidden, learning_rate=learning_rate, game=game),
        _new_tree(game, simulations),
        new_replay(batch_size, position=np.int64, z=float, pi=(float, (game.moves,))),
        searched=np.zeros((game.longest, game.moves)),
        scratch=np.zeros(game.moves),
        augmentation=new_augmentation(game, symmetry),
        visits=new_visits(game),
        predictions=new_memo(game.moves + 1),
        eval_tree=_new_tree(game, eval_simulations) if eval_simulations else None,
        seats=np.zeros(len(tables_of(game).outcome) if eval_simulations else 0, np.uint8),
    )
