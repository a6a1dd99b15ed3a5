"""TD(0) on the positions after the agent's own moves (Sutton and Barto, 2018, section 1.5).

V(s) += alpha (r + gamma V(s') - V(s)), unless the move that led to s' was exploratory
"""

from typing import NamedTuple

from tttlab import checks
from tttlab.agents.estimates import GAMMA, Estimates
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.agents.schedules import (
    ALPHA,
    ALPHA_POWER,
    EPSILON,
    EPSILON_END,
    EPSILON_START,
    idle_settings,
    new_alpha,
    new_epsilon,
)
from tttlab.agents.table import INITIAL_VALUE, TIES, new_table
from tttlab.agents.traits import Traits, having
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Policy


class TD(NamedTuple):
    v: Estimates

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.v.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        for turn in episode.turns():
            step = episode.step(turn)
            future = self.v.table.values[step.next_position, step.next_move]
            if step.last or future == self.v.table.best[step.next_position]:
                self.v.update(step, future)

    def policy(self, out: Policy) -> None:
        self.v.policy(out)


@having(lambda settings: Traits(may_err=False, idle=idle_settings(settings)))
def td(
    *,
    alpha: float | str = ALPHA,
    alpha_power: float = ALPHA_POWER,
    gamma: float = GAMMA,
    epsilon: float | str = EPSILON,
    epsilon_start: float = EPSILON_START,
    epsilon_end: float = EPSILON_END,
    epsilon_episodes: int | None = None,
    initial_value: float = INITIAL_VALUE,
    ties: str = TIES,
    symmetry: bool = False,
    game: GameLike = TICTACTOE,
) -> TD:
    """Temporal-difference learning of the values of positions after a move."""
    return TD(
        Estimates(
            new_table(initial_value, ties=ties, symmetry=symmetry, afterstates=True, game=game),
            new_alpha(alpha, alpha_power),
            checks.number("gamma", gamma, 0, 1),
            new_epsilon(epsilon, epsilon_start, epsilon_end, epsilon_episodes),
        )
    )
