"""The perfect player. It picks among the moves of the best minimax value, quick or slow."""

import numpy as np

from tttlab import checks
from tttlab.agents.fixed import Fixed, fixed
from tttlab.agents.table import TIES
from tttlab.agents.traits import Settings, Traits, having
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.solver import minimax_values


def _traits(settings: Settings) -> Traits:
    idle = {"ties": "every move is random"} if settings["noise"] == 1 else {}
    return Traits(hears_rewards=False, may_err=False, idle=idle)


@having(_traits)
def minimax(*, ties: str = TIES, noise: float = 0.0) -> Fixed:
    """A player that never loses, but for a random move with probability `noise`."""
    noise = checks.number("noise", noise, 0, 1)
    values = minimax_values()
    best = values == values.max(axis=1, keepdims=True)
    if checks.one_of("ties", ties, ("lowest", "random")) == "lowest":
        best &= np.cumsum(best, axis=1) == 1
    return fixed((1 - noise) * best / best.sum(axis=1, keepdims=True) + noise * RANDOM_POLICY)
