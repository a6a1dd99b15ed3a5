"""Train from Python, with no Hydra and no MLflow."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np

from tttlab.agents.fixed import fixed
from tttlab.agents.interface import Agent
from tttlab.agents.random import random
from tttlab.errors import InputError, refuse_unknown_keywords
from tttlab.exact.outcomes import is_policy
from tttlab.game.tables import OPEN_BOARDS, Policy
from tttlab.training.curves import Curves
from tttlab.training.entrant import Entrant, as_entrant
from tttlab.training.plan import Plan, Rewards
from tttlab.training.training import Training

if TYPE_CHECKING:
    import pandas as pd

BOARDS = tuple(OPEN_BOARDS)
"""The board that each row of a policy stands for."""

_Player = Agent | Entrant | Policy
_Opponent = _Player | Literal["self"] | None


class _OneSeed(TypedDict, total=False):
    episodes: int
    seat: str
    swap_every: int
    seed: int
    rewards: Rewards
    window: int  # these two change no policy
    checkpoints: int | Sequence[int]


class _Settings(_OneSeed, total=False):
    seeds: int


def _entrant(player: object) -> Entrant:
    if not isinstance(player, np.ndarray):
        return as_entrant(player)
    if player.dtype.kind not in "fiub" or not is_policy(policy := player.astype(np.float64)):
        raise InputError(
            "An array can play only if it is a policy, with a row of nine probabilities for each "
            "of tttlab.BOARDS. tttlab.as_policy makes one."
        )
    return as_entrant(fixed(policy))


def _plan(caller: str, settings: Mapping[str, Any]) -> Plan:
    refuse_unknown_keywords(caller, settings, list(_Settings.__annotations__))
    return Plan(**settings)


def _trained(agent: _Player, opponent: _Opponent, plan: Plan) -> Curves:
    alone = isinstance(opponent, str) and opponent == "self"
    other = None if alone else _entrant(random() if opponent is None else opponent)
    training = Training(_entrant(agent), other, plan)
    curves = Curves(plan, training.metrics)
    for advance in training.advances():
        curves.add(advance)
    return curves


def train(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_Settings]
) -> "pd.DataFrame":
    """Train copies of `agent`, and return every metric with a row per seed and checkpoint.

    `opponent` is an agent, a policy or "self"; the default is the random player. The settings are
    the config keys of the same names.
    """
    return _trained(agent, opponent, _plan("train", settings)).frame()


def train_policy(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_OneSeed]
) -> Policy:
    """Train one seed as `train` does, and return its policy: a row for each of `tttlab.BOARDS`."""
    plan = _plan("train_policy", settings)
    if plan.seeds != 1:
        raise InputError("train_policy trains one seed, so it takes no seeds. Choose it with seed.")
    plan.checkpoints = []
    return _trained(agent, opponent, plan).snapshots["agent", plan.seed].policy
