"""The random player: every free field is as likely as any other."""

from typing import NamedTuple

from tttlab.agents.interface import Clock, Game, Rng
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import FREE, pick, spread
from tttlab.game.tables import Integers, Policy


class RandomPlayer(NamedTuple):
    free: Integers

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return pick(self.free[position], rng)

    def learn(self, game: Game, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        spread(self.free, out)


@having(Traits(hears_rewards=False, may_err=False))
def random() -> RandomPlayer:
    """A player that takes a free field at random."""
    return RandomPlayer(FREE)
