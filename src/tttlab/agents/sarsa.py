"""Sarsa (Rummery and Niranjan, 1994): the target takes the move that was really made next.

Q(s, a) += alpha (r + gamma Q(s', a') - Q(s, a))
"""

from typing import NamedTuple

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.game.tables import Policy


class Sarsa(NamedTuple):
    q: Estimates

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.q.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        for turn in episode.turns():
            step = episode.step(turn)
            self.q.update(step, self.q.table.values[step.next_position, step.next_move])

    def policy(self, out: Policy) -> None:
        self.q.policy(out)


@q_settings
def sarsa(q: Estimates) -> Sarsa:
    """Tabular Sarsa."""
    return Sarsa(q)
