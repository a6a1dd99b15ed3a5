"""How the step size and the exploration rate change as learning goes on."""

from typing import NamedTuple

from tttlab import checks
from tttlab.agents.interface import Clock
from tttlab.agents.traits import Settings

# The defaults of every learner that has these settings.
ALPHA = "visits"  # or a constant step size. This is an entry's visit count ** -alpha_power
ALPHA_POWER = 0.7
EPSILON = "linear"  # or 1/k in game k, or a constant chance. This goes from start to end
EPSILON_START = 1.0
EPSILON_END = 0.0
DECAY_SHARE = 0.8  # of the run, over which it does so unless epsilon_episodes is given


class Alpha(NamedTuple):
    constant: float  # 0 when the step size follows the visit count
    power: float

    def at_visit(self, visit: int) -> float:
        return self.constant if self.constant else float(float(visit) ** -self.power)


class Epsilon(NamedTuple):
    start: float
    end: float
    episodes: float  # 0 for DECAY_SHARE of the run
    harmonic: bool = False  # 1/k in game k, in place of all the above

    def at(self, clock: Clock) -> float:
        if self.harmonic:
            return 1.0 / (clock.episode + 1)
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
    if epsilon not in ("linear", "1/k"):
        start = end = checks.number("epsilon", epsilon, 0, 1, otherwise=", or linear, or 1/k")
    return Epsilon(start, end, float(episodes or 0), harmonic=epsilon == "1/k")


def idle_settings(settings: Settings) -> dict[str, str]:
    """The settings of schedules that are not in use, and why."""
    idle = {}
    if settings.get("alpha", "visits") != "visits":
        idle["alpha_power"] = "alpha is a constant"
    if settings["epsilon"] != "linear":
        names = ("epsilon_start", "epsilon_end", "epsilon_episodes")
        kind = "1/k" if settings["epsilon"] == "1/k" else "a constant"
        idle |= dict.fromkeys(names, f"epsilon is {kind}")
    return idle
