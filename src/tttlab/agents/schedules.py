"""How the step size and the exploration rate change as learning goes on."""

from typing import NamedTuple

from tttlab import checks
from tttlab.agents.interface import Clock

DECAY_SHARE = 0.8


class Alpha(NamedTuple):
    constant: float  # 0 when the step size follows the visit count
    power: float

    def at_visit(self, visit: int) -> float:
        return self.constant if self.constant else float(float(visit) ** -self.power)


class Epsilon(NamedTuple):
    start: float
    end: float
    episodes: float  # 0 for DECAY_SHARE of the run

    def at(self, clock: Clock) -> float:
        if self.start == self.end:
            return self.end
        span = self.episodes if self.episodes else DECAY_SHARE * clock.episodes
        return self.end + (self.start - self.end) * max(0.0, 1.0 - clock.episode / span)


def new_alpha(alpha: float | str, power: float) -> Alpha:
    power = checks.step_size("alpha_power", power)
    if alpha == "visits":
        return Alpha(0.0, power)
    return Alpha(checks.step_size("alpha", alpha, otherwise=", or visits"), power)


def new_epsilon(epsilon: float | str, start: float, end: float, episodes: int | None) -> Epsilon:
    start = checks.number("epsilon_start", start, 0, 1)
    end = checks.number("epsilon_end", end, 0, 1)
    if episodes is not None:
        episodes = checks.whole("epsilon_episodes", episodes, 1, checks.MAX_EPISODES)
    if epsilon != "linear":
        start = end = checks.number("epsilon", epsilon, 0, 1, otherwise=", or linear")
    return Epsilon(start, end, float(episodes or 0))
