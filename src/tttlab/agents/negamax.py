"""Negamax backups along played games, on bounds as in B* search (Berliner, 1979).

Each position after a move has a least and a most that it can be worth, at first -1 and 1. The last
move of a game is worth its result. Going backwards, a move of either player is worth at least
minus the most of its replies, and at most minus their least.

It explores the moves that could be worth most, and its policy takes those sure to be worth most.
It knows the legal moves and where they lead, and learns who wins only from games that it plays.
"""

from typing import NamedTuple

from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.table import TIES, Table, new_table
from tttlab.agents.traits import Traits, having
from tttlab.game.fieldsets import pick, spread
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.symmetry import wherever_possible
from tttlab.game.tables import INVALID, OPPONENT_INVALID, Policy


class Negamax(NamedTuple):
    least: Table
    most: Table

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        best, fields = 0.0, 0
        for field in range(self.most.rules.moves):
            if self.most.greedy[position] >> field & 1:
                # The bonus favours moves still in doubt, and among those the rarely visited.
                in_doubt = self.least.values[position, field] < self.most.values[position, field]
                bonus = in_doubt + 1 / (2 + self.least.visits[position, field])
                if bonus > best:
                    best, fields = bonus, 0
                fields |= int(bonus == best) << field
        return pick(fields, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        if episode.outcome == INVALID or episode.outcome == OPPONENT_INVALID:
            return  # a forfeit says nothing about who would have won
        least = most = float(episode.result(episode.mover(episode.length - 1)))
        for turn in range(episode.length - 1, -1, -1):
            position, move = int(episode.positions[turn]), int(episode.moves[turn])
            least = max(least, self.least.values[position, move])  # a loaded table may know more
            self.least.store(position, move, least, int(episode.mover(turn) == episode.seat))
            self.most.store(position, move, most, 0)
            least, most = self.least.best[position], self.most.best[position]
            if episode.mover(turn - 1) != episode.mover(turn):
                least, most = 0.0 - most, 0.0 - least

    def policy(self, out: Policy) -> None:
        spread(self.least.greedy, out)


@having(Traits(hears_rewards=False, may_err=False))
def negamax(*, ties: str = TIES, symmetry: bool = True, game: GameLike = TICTACTOE) -> Negamax:
    """A learner that solves the game from the games that it plays, fastest against itself."""
    symmetry = wherever_possible(symmetry, game := as_game(game))
    return Negamax(
        least=new_table(-1.0, ties=ties, symmetry=symmetry, afterstates=True, game=game),
        most=new_table(1.0, symmetry=symmetry, afterstates=True, game=game),
    )
