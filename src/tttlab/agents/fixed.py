"""A player that follows a given policy and never learns."""

from typing import NamedTuple

import numpy as np

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.game.rules import Rules
from tttlab.game.tables import Floats, Policy, read_only


class Fixed(NamedTuple):
    rules: Rules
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

    def learn(self, game: Game, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        for position in range(len(out)):
            for field in range(self.rules.moves):
                out[position, field] = self.chances[position, field]


def fixed(game: Rules, policy: Policy) -> Fixed:
    cumulative = policy.cumsum(axis=1)
    cumulative[cumulative > 1 - 1e-12] = 1.0  # rounding must not leave room for another move
    return Fixed(game, read_only(np.array(policy, order="C")), read_only(cumulative))
