"""Opponents that are several policies, of which one is drawn for each game."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.traits import Traits, having
from tttlab.errors import SettingError
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Game, Integers, Policy, policy_shape, read_only

MAX_MEMBERS = 1_000
ALMOST_ONE = 1 - 1e-12  # a draw times this stays below any sum of chances that should be 1


def draw_member(limits: Floats, rng: Rng) -> int:
    """`limits` are the members' cumulative shares. A pool of one needs no random number."""
    drawn, member = rng.random() * ALMOST_ONE if len(limits) > 1 else 0.0, 0
    for n in range(len(limits) - 1):
        member += int(limits[n] <= drawn)
    return member


class Pool(NamedTuple):
    rules: Game
    chances: Floats  # [member, position, move]
    limits: Floats  # [member]: the cumulative share of the games
    drawn: Integers  # the latest episode for which a member was drawn, and that member

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        if self.drawn[0] != clock.episode:
            self.drawn[0], self.drawn[1] = clock.episode, draw_member(self.limits, rng)
        drawn, passed, move = rng.random() * ALMOST_ONE, 0.0, 0
        chances = self.chances[np.uintp(self.drawn[1]), np.uintp(position)]
        for option in range(self.rules.moves):
            passed += chances[option]
            move += int(passed <= drawn)
        return move

    def learn(self, episode: Episode, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        """That of the member who played last. No one policy plays as the whole pool does."""
        for position in range(len(out)):
            for move in range(self.rules.moves):
                out[position, move] = self.chances[self.drawn[1], position, move]


def checked_weights(weights: object, members: int) -> list[float]:
    if not 1 <= members <= MAX_MEMBERS:
        raise SettingError(f"sources must list 1 to {MAX_MEMBERS:,} players: [random,latest].")
    if weights is None:
        return [1.0] * members
    if not isinstance(weights, list) or len(weights) != members:
        raise SettingError(f"weights must list a number for each of the {members} sources.")
    if not any(checked := [checks.number("weights", each, 0, 1e9) for each in weights]):
        raise SettingError("weights must not all be 0.")
    return checked


def pool(game: Game, policies: Sequence[Policy], weights: object = None) -> Pool:
    limits = np.cumsum(checked_weights(weights, len(policies)))
    return Pool(game, read_only(np.stack(policies)), limits / limits[-1], np.array([-1, 0]))


class Past(NamedTuple):
    """A pool that takes the agent's policy every so many games, in place of its oldest."""

    pool: Pool
    agent: Any  # None until a seed begins
    every: int
    taken: Integers  # [0]: how many policies so far

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        if not self.taken[0]:
            self.take()
        return self.pool.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        if episode.clock.episode + 1 >= self.taken[0] * self.every:
            self.take()

    def take(self) -> None:
        limits = self.pool.limits
        self.agent.policy(self.pool.chances[self.taken[0] % len(limits)])
        self.taken[0] += 1
        for member in range(len(limits)):
            limits[member] = min((member + 1) / min(self.taken[0], len(limits)), 1.0)

    def policy(self, out: Policy) -> None:
        self.pool.policy(out)


@having(Traits(hears_rewards=False))
def past(*, every: int = 1_000, keep: int = 10, game: GameLike = TICTACTOE) -> Past:
    """An opponent that plays the agent's own latest policies, from its untrained one on."""
    game, keep = as_game(game), checks.whole("keep", keep, 1, MAX_MEMBERS)
    members = Pool(game, np.zeros((keep, *policy_shape(game))), np.ones(keep), np.array([-1, 0]))
    every = checks.whole("every", every, 1, checks.MAX_EPISODES)
    return Past(members, None, every, np.zeros(1, np.int64))


def pool_in(player: object) -> Pool | None:
    return player.pool if isinstance(player, Past) else player if isinstance(player, Pool) else None
