"""The score learner ("Tic-tac-toe AI Part 4: Learning by Doing", Coding Hell, 2012).

Every position that it made in a game gains that game's final reward. It plays the top score.
"""

from typing import NamedTuple

from tttlab.agents.estimates import epsilon_greedy
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.schedules import EPSILON_END, EPSILON_START, Epsilon, idle_settings, new_epsilon
from tttlab.agents.table import INITIAL_VALUE, Table, new_table
from tttlab.agents.traits import Settings, Traits, having
from tttlab.game.fieldsets import spread
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Policy


class ScoreLearner(NamedTuple):
    scores: Table
    epsilon: Epsilon

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return epsilon_greedy(self.scores, position, self.epsilon.at(clock), rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        for turn in episode.turns():
            step = episode.step(turn)
            total = self.scores.values[step.position, step.move] + episode.reward
            self.scores.store(step.position, step.move, total, 1)

    def policy(self, out: Policy) -> None:
        spread(self.scores.greedy, out)


def _traits(settings: Settings) -> Traits:
    idle = idle_settings(settings) | {"rewards.step": "score hears only the final reward"}
    return Traits(may_err=False, idle=idle)


@having(_traits)
def score(
    *,
    epsilon: float | str = 0.0,
    epsilon_start: float = EPSILON_START,
    epsilon_end: float = EPSILON_END,
    epsilon_episodes: int | None = None,
    initial_value: float = INITIAL_VALUE,
    ties: str = "lowest",
    symmetry: bool = False,
    game: GameLike = TICTACTOE,
) -> ScoreLearner:
    """A learner that adds up the results of the games in which it made a position."""
    return ScoreLearner(
        new_table(initial_value, ties=ties, symmetry=symmetry, afterstates=True, game=game),
        new_epsilon(epsilon, epsilon_start, epsilon_end, epsilon_episodes),
    )
