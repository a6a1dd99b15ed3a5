"""The perfect player. It picks among the moves of the best minimax value, quick or slow."""

import numpy as np

from tttlab import checks
from tttlab.agents.fixed import Fixed, fixed
from tttlab.agents.table import TIES
from tttlab.agents.traits import Settings, Traits, having
from tttlab.game.fieldsets import random_policy
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.solver import minimax_values
from tttlab.game.tables import Policy, batches, policy_shape


def _traits(settings: Settings) -> Traits:
    idle = {"ties": "every move is random"} if settings["noise"] == 1 else {}
    return Traits(hears_rewards=False, may_err=False, idle=idle)


@having(_traits)
def minimax(*, ties: str = TIES, noise: float = 0.0, game: Rules | str = TICTACTOE) -> Fixed:
    """A player that makes no mistake, but for a random move with probability `noise`."""
    noise = checks.number("noise", noise, 0, 1)
    ties = checks.one_of("ties", ties, ("lowest", "random"))
    game = as_game(game)
    return fixed(game, minimax_policy(game, ties, noise))


def minimax_policy(game: Rules, ties: str = TIES, noise: float = 0.0) -> Policy:
    policy = np.empty(policy_shape(game))
    for rows in batches(game):
        values = minimax_values(game, rows)
        best = values == values.max(axis=1, keepdims=True)
        if ties == "lowest":
            best &= np.cumsum(best, axis=1) == 1
        perfect = (1 - noise) * best / best.sum(axis=1, keepdims=True)
        policy[rows] = perfect + noise * random_policy(game, rows)
    return policy
