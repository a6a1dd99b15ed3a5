"""The policy of a search with chance in it, estimated by asking it where its own play can lead."""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.agents.mcts import MCTS
from tttlab.errors import InputError
from tttlab.game.fieldsets import random_policy, spread
from tttlab.game.tables import Floats, Integers, Policy, levels, read_only

GAMES = 2_000
"""A position is asked as often as this many games against random would meet it, and at least once.
Fewer games stand in for a long search, so that the repeats take REPEATED simulations at most."""
REPEATED = 10**7
MAX_SIMULATIONS = 3 * 10**8  # in all, for one seed


class Sampled(NamedTuple):
    """It plays by searching. Its policy is its answers, and random where it was not asked."""

    search: MCTS
    asked: Integers  # positions
    shares: Floats  # [index in asked, move]

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.search.act(position, clock, rng)

    def learn(self, game: Game, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        spread(self.search.tree.tables.free, out)
        for n in range(len(self.asked)):
            for move in range(out.shape[1]):
                out[self.asked[n], move] = self.shares[n, move]


def _ask(search: MCTS, positions: Integers, times: Integers, rng: Rng, counts: Floats) -> None:
    for n in range(len(positions)):
        for _ in range(times[n]):
            counts[n, search.act(positions[n], Clock(0, 1), rng)] += 1


def unasked(search: MCTS) -> Sampled:
    """For an opponent, which is not graded."""
    moves = search.tree.tables.rules.moves
    return Sampled(search, read_only(np.zeros(0, np.int64)), read_only(np.zeros((0, moves))))


def sampled(search: MCTS, rng: Rng) -> Sampled:
    """Ask it in each position that some opponent can lead it into, a turn at a time."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    tables, simulations = search.tree.tables, search.tree.simulations
    game, spent, asked, shares = tables.rules, 0, [], []
    games = min(GAMES, REPEATED / simulations / game.fields)
    reach = np.zeros((2, len(tables.outcome)))  # in each seat, against random
    reach[:, 0] = 1.0
    for turn, level in enumerate(levels(game)):
        own, other = reach[turn % 2], reach[1 - turn % 2]
        positions = level.start + np.flatnonzero(own[level])
        times = np.ceil(games * own[positions]).astype(np.int64)
        if (spent := spent + int(times.sum()) * simulations) > MAX_SIMULATIONS:
            raise InputError(
                f"Grading mcts on {game} would take over {MAX_SIMULATIONS:,} simulations a seed. "
                "Lower agent.simulations, or make it the opponent, which is not graded."
            )
        arguments = (search, positions, times, rng, counts := np.zeros((len(times), game.moves)))
        compiled(_ask, *arguments)(*arguments)
        asked.append(positions)
        shares.append(counts / times[:, None])
        waiting = level.start + np.flatnonzero(other[level])
        for chances, rows, policy in (
            (own, positions, shares[-1]),
            (other, waiting, random_policy(game, waiting)),
        ):
            np.add.at(chances, tables.successor[rows, :-1], chances[rows, None] * policy)
    return Sampled(search, read_only(np.concatenate(asked)), read_only(np.concatenate(shares)))
