"""The contract that every compiled agent must keep, as a test that anyone can call."""

import numpy as np

from tttlab.agents.interface import Agent, copied, game_of
from tttlab.agents.random import random
from tttlab.agents.table import rank_all, tables_in
from tttlab.api import train
from tttlab.exact.outcomes import is_policy
from tttlab.game.rules import TICTACTOE
from tttlab.training.checkpoints import EXACT, RATES, play_segment
from tttlab.training.entrant import as_entrant
from tttlab.training.plan import Plan
from tttlab.training.replicate import Replicate
from tttlab.training.snapshot import new_policy
from tttlab.training.training import metrics_of

__all__ = ["check_agent"]


def _require(kept: object, complaint: str) -> None:
    if not kept:
        raise AssertionError(complaint)


def check_agent(agent: Agent) -> None:
    """Raise AssertionError, with the reason, if `agent` breaks the contract."""
    episodes, game = 200, game_of(agent) or TICTACTOE

    # Uncompiled first: there an index out of range is an exception and not a crash.
    uncompiled = np.zeros((1, len(metrics_of(as_entrant(agent), None))))
    replicate = Replicate(agent, random(game=game), Plan(game=game, episodes=episodes), 1)
    replicate.advance(play_segment, np.array([episodes]), uncompiled, episodes)
    replicate.agent.policy(policy := new_policy(game) * np.nan)
    _require(
        is_policy(game, policy), "policy() must fill every row with probabilities that add up to 1."
    )
    for table in tables_in(replicate.agent):
        rank_all(ranked := copied(table))
        _require(np.array_equal(table.greedy, ranked.greedy), "Write to a Table with store() only.")

    def final(seed: int, seeds: int, checkpoints: list[int]) -> list[float]:
        curves = train(agent, episodes=episodes, seed=seed, seeds=seeds, checkpoints=checkpoints)
        return list(curves[curves["seed"] == 1].iloc[-1][list(RATES + EXACT)])

    alone = final(1, 1, [])
    _require(
        alone == final(1, 1, []) == final(0, 3, []),
        "A seed must decide the result. Draw only from `rng`, and learn only in own arrays.",
    )
    _require(alone == final(1, 1, [1, 7, 50]), "policy() must not change the agent.")
    _require(
        np.allclose(alone, uncompiled[0, : len(alone)], rtol=0, atol=1e-9),
        "The agent must do the same compiled and uncompiled. Draw only from `rng`.",
    )
