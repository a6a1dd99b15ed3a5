"""The policy of a search, found by asking it where its own play can lead."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tttlab.agents.alphazero import AlphaZero, alphazero
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.mcts import MCTS
from tttlab.agents.weights import restore_arrays
from tttlab.errors import InputError, SettingError
from tttlab.game.fieldsets import random_policy, spread
from tttlab.game.solver import minimax_values
from tttlab.game.tables import Floats, Game, Integers, Policy, levels, read_only, tables_of
from tttlab.training.snapshot import Snapshot, new_policy

GAMES = 2_000
"""A position is asked as often as this many games against random would meet it, and at least once.
Fewer games stand in for a long search, so that the repeats take REPEATED simulations at most."""
REPEATED = 10**7
MAX_SIMULATIONS = 3 * 10**8  # in all, for one seed

_Answers = Callable[[Integers, Integers], Floats]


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

    def learn(self, episode: Episode, rng: Rng) -> None:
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


def _questions(
    game: Game, games: float, answers: _Answers
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """By level: where some opponent can lead it, how often to ask there, and its answers."""
    tables = tables_of(game)
    reach = np.zeros((2, len(tables.outcome)))  # in each seat, against random
    reach[:, 0] = 1.0
    for level in levels(game):
        own, other = reach[:: -1 if tables.mover[level.start] else 1]
        positions, waiting = (level.start + np.flatnonzero(each[level]) for each in (own, other))
        times = np.ceil(games * own[positions]).astype(np.int64)
        shares = answers(positions, times)
        yield positions, times, shares
        for chances, rows, policy in (
            (own, positions, shares),
            (other, waiting, random_policy(game, waiting)),
        ):
            np.add.at(chances, tables.successor[rows, :-1], chances[rows, None] * policy)


@cache
def likely_questions(game: Game, games: float = 1e-9) -> int:
    """How many a search will get, judged by a player that never loses, and sees only wins in one.

    One that also pursued forced wins would end its games far sooner than a short search does.
    """
    tables, rng = tables_of(game), np.random.default_rng(0)

    def strong(positions: Integers, times: Integers) -> Floats:
        values = minimax_values(game, positions)
        wins = (tables.successor[positions, :-1] >= tables.open) & (values > 0)
        ranks = values.clip(max=0) + wins + (times[:, None] == 1) * rng.random(values.shape) / 2
        best = ranks == ranks.max(axis=1, keepdims=True)  # asked again, it gives other answers
        return np.asarray(best / best.sum(axis=1, keepdims=True))

    return sum(int(times.sum()) for _, times, _ in _questions(game, games, strong))


def _games(search: MCTS) -> float:
    return min(GAMES, REPEATED / search.tree.simulations / search.tree.tables.rules.longest)


def sampled(search: MCTS, rng: Rng) -> Sampled:
    """Ask it in each position that some opponent can lead it into."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    game = search.tree.tables.rules
    if likely_questions(game, _games(search)) * search.tree.simulations > MAX_SIMULATIONS:
        raise InputError(
            f"Grading mcts on {game} would take over {MAX_SIMULATIONS:,} simulations a seed. "
            "Lower agent.simulations, or make it the opponent, which is not graded."
        )

    def answers(positions: Integers, times: Integers) -> Floats:
        arguments = (search, positions, times, rng, counts := np.zeros((len(times), game.moves)))
        compiled(_ask, *arguments)(*arguments)
        return counts / times[:, None]

    asked, _, shares = zip(*_questions(game, _games(search), answers), strict=True)
    return Sampled(search, read_only(np.concatenate(asked)), read_only(np.concatenate(shares)))


def grading_simulations(agent: object) -> int:
    """About how many a checkpoint takes, for an agent that is graded with its search."""
    tree = agent.eval_tree if isinstance(agent, AlphaZero) else None
    return likely_questions(tree.tables.rules) * tree.simulations if tree else 0


def require_affordable(agent: object) -> None:
    if (count := grading_simulations(agent)) > MAX_SIMULATIONS:
        raise SettingError(
            f"eval_simulations is too high: a checkpoint would take about {count:,} simulations, "
            f"and the limit is {MAX_SIMULATIONS:,}."
        )


def _write_policy(agent: AlphaZero, out: Policy) -> None:
    agent.policy(out)


def with_search(saved: Snapshot, simulations: Any) -> Snapshot:
    """A saved alphazero, as it plays with that many `eval_simulations`."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    layers = [name for name in sorted(saved.learnt) if re.match(r"network.(fir|mid).*now", name)]
    if not layers:
        raise InputError("eval_simulations is only for a saved alphazero.")
    widths = [saved.learnt[name].shape[1] for name in layers]
    agent = alphazero(hidden=widths, eval_simulations=simulations, game=saved.game)
    require_affordable(agent)
    restore_arrays(agent, saved.learnt)
    compiled(_write_policy, agent, policy := new_policy(saved.game))(agent, policy)
    return replace(saved, policy=policy)
