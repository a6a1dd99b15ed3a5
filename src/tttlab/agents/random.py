"""The random player: every legal move is as likely as any other."""

from typing import NamedTuple

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import pick, spread
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game, Integers, Policy, tables_of


class RandomPlayer(NamedTuple):
    rules: Game
    free: Integers

    @property
    def learns(self) -> bool:
        return False

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return pick(self.free[position], rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        pass

    def policy(self, out: Policy) -> None:
        spread(self.free, out)


@having(Traits(hears_rewards=False, may_err=False))
def random(*, game: GameLike = TICTACTOE) -> RandomPlayer:
    """A player that makes a legal move at random."""
    game = as_game(game)
    return RandomPlayer(game, tables_of(game).free)
