"""Double Q-learning (van Hasselt, 2010): one table picks the next move, the other values it.

A(s, a) += alpha (r + gamma B(s', argmax A(s', .)) - A(s, a)), or by a coin with A and B swapped
"""

from typing import NamedTuple

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.interface import Clock, Episode, Rng, copied
from tttlab.agents.table import Table
from tttlab.game.fieldsets import pick
from tttlab.game.tables import Policy


class DoubleQ(NamedTuple):
    q: Estimates  # the mean of the two: it plays, and its visit counts set the step size
    a: Table
    b: Table

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.q.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        for turn in episode.turns():
            step = episode.step(turn)
            learner, judge = (self.a, self.b) if rng.random() < 0.5 else (self.b, self.a)
            future = judge.values[step.next_position, pick(learner.greedy[step.next_position], rng)]
            value = self.q.moved(learner.values[step.position, step.move], step, future)
            learner.store(step.position, step.move, value, 1)
            mean = (value + judge.values[step.position, step.move]) / 2
            self.q.table.store(step.position, step.move, mean, 1)

    def policy(self, out: Policy) -> None:
        self.q.policy(out)


@q_settings
def double_q(q: Estimates) -> DoubleQ:
    """Tabular Double Q-learning."""
    return DoubleQ(q, copied(q.table), copied(q.table))
