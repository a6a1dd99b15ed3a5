"""Monte Carlo control: each move's value goes towards the return that followed it."""

from typing import NamedTuple

from tttlab.toolkit import Estimates, q_settings


class MonteCarlo(NamedTuple):
    q: Estimates

    def act(self, position, clock, rng):
        return self.q.act(position, clock, rng)

    def learn(self, game, rng):
        future = 0.0
        for turn in range(game.length - 1, -1, -1):
            if game.mover(turn) == game.seat:
                step = game.step(turn)
                self.q.update(step, future)
                future = step.reward + self.q.gamma * future

    def policy(self, out):
        self.q.policy(out)


@q_settings
def monte_carlo(q):
    return MonteCarlo(q)
