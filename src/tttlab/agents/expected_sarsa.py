"""Expected Sarsa (van Seijen et al., 2009): the target averages over the exploring policy.

Q(s, a) += alpha (r + gamma ((1 - epsilon) max Q(s', .) + epsilon mean Q(s', .)) - Q(s, a))
"""

from typing import NamedTuple

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.interface import Clock, Episode, Rng
from tttlab.game.fieldsets import bits, first, share_of
from tttlab.game.tables import Policy


class ExpectedSarsa(NamedTuple):
    q: Estimates

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return self.q.act(position, clock, rng)

    def learn(self, episode: Episode, rng: Rng) -> None:
        table, epsilon = self.q.table, self.q.epsilon.at(episode.clock)
        for turn in episode.turns():
            step = episode.step(turn)
            allowed = bits(table.allowed[step.next_position])
            mean, weight = 0.0, share_of(allowed)
            while allowed:
                mean += weight * table.values[step.next_position, first(allowed)]
                allowed &= allowed - 1
            self.q.update(step, (1 - epsilon) * table.best[step.next_position] + epsilon * mean)

    def policy(self, out: Policy) -> None:
        self.q.policy(out)


@q_settings
def expected_sarsa(q: Estimates) -> ExpectedSarsa:
    """Tabular Expected Sarsa."""
    return ExpectedSarsa(q)
