"""A player that follows a given policy and never learns."""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.game.fieldsets import random_policy
from tttlab.game.tables import Floats, Game, Policy, read_only


class Fixed(NamedTuple):
    rules: Game
    chances: Policy
    cumulative: Floats

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        drawn, move = rng.random(), 0
        for field in range(self.rules.moves):
            move += int(self.cumulative[position, field] <= drawn)
        return move

    def learn(self, episode: Episode, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        for position in range(len(out)):
            for field in range(self.rules.moves):
                out[position, field] = self.chances[position, field]


def fixed(game: Game, policy: Policy) -> Fixed:
    cumulative = policy.cumsum(axis=1)
    cumulative[cumulative > 1 - 1e-12] = 1.0  # rounding must not leave room for another move
    return Fixed(game, read_only(np.array(policy, order="C")), read_only(cumulative))


def with_noise(game: Game, policy: Policy, noise: float) -> Policy:
    """The policy of making a random legal move instead, with probability `noise`."""
    return (1 - noise) * policy + noise * random_policy(game) if noise else policy
