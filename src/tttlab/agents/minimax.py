"""The perfect player, and the weaker ones that come from noise or a limit to its search."""

import numpy as np

from tttlab import checks
from tttlab.agents.fixed import Fixed, fixed, with_noise
from tttlab.agents.table import TIES
from tttlab.agents.traits import Settings, Traits, having
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.solver import distances, minimax_values
from tttlab.game.tables import Game, Policy, batches, policy_shape, tables_of


def _traits(settings: Settings) -> Traits:
    idle = (
        dict.fromkeys(("ties", "depth"), "every move is random") if settings["noise"] == 1 else {}
    )
    return Traits(hears_rewards=False, may_err=False, idle=idle)


@having(_traits)
def minimax(
    *, ties: str = TIES, noise: float = 0.0, depth: int | None = None, game: GameLike = TICTACTOE
) -> Fixed:
    """A player that makes no mistake, but for a random move with probability `noise`.

    With `depth` it sees only the wins and losses that are forced within that many moves. With
    `ties="quick"` it wins as soon and loses as late as it can.
    """
    noise = checks.number("noise", noise, 0, 1)
    ties = checks.one_of("ties", ties, ("lowest", "random", "quick"))
    depth = None if depth is None else checks.whole("depth", depth, 1, 1000)
    game = as_game(game)
    return fixed(game, with_noise(game, minimax_policy(game, ties, depth), noise))


def minimax_policy(game: Game, ties: str = TIES, depth: int | None = None) -> Policy:
    policy = np.empty(policy_shape(game))
    for rows in batches(game):
        values = minimax_values(game, rows)
        if depth or ties == "quick":
            moves = 1 + distances(game)[tables_of(game).successor[rows, :-1]]
            values[np.isfinite(values) & (moves > (depth or np.inf))] = 0.0
            values /= moves if ties == "quick" else 1
        best = values == values.max(axis=1, keepdims=True)
        if ties == "lowest":
            best &= np.cumsum(best, axis=1) == 1
        policy[rows] = best / best.sum(axis=1, keepdims=True)
    return policy
