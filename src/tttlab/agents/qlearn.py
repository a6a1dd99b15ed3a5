"""Q-learning (Watkins, 1989): the target takes the best move in the next position.

Q(s, a) += alpha (r + gamma max Q(s', .) - Q(s, a))
"""

from typing import NamedTuple

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.game.tables import Policy


class QLearner(NamedTuple):
    q: Estimates

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.q.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        for turn in episode.turns():
            step = episode.step(turn)
            self.q.update(step, self.q.table.best[step.next_position])

    def policy(self, out: Policy) -> None:
        self.q.policy(out)


@q_settings
def qlearn(q: Estimates) -> QLearner:
    """Tabular Q-learning."""
    return QLearner(q)
