"""Train from Python, with no Hydra and no MLflow."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

import numpy as np

from tttlab.agents.fixed import fixed
from tttlab.agents.interface import Agent
from tttlab.agents.mcts import MCTS
from tttlab.agents.random import random
from tttlab.agents.weights import shared_start
from tttlab.errors import InputError, refuse_unknown_keywords
from tttlab.exact.outcomes import is_policy
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.game.tables import Policy
from tttlab.training.curves import Curves
from tttlab.training.entrant import Entrant, as_entrant
from tttlab.training.plan import Plan, Rewards, default_episodes
from tttlab.training.training import Training

if TYPE_CHECKING:
    import pandas as pd

BOARDS = TICTACTOE.boards
"""The board that each row of a policy of tic-tac-toe stands for."""

_Player = Agent | MCTS | Entrant | Policy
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


def _entrant(game: Rules, player: object) -> Entrant:
    if not isinstance(player, np.ndarray):
        return as_entrant(player)
    if player.dtype.kind not in "fiub" or not is_policy(game, policy := player.astype(np.float64)):
        raise InputError(
            f"An array can play {game} only if it is a policy, with a row of {game.moves} "
            "probabilities for each of that game's boards. tttlab.as_policy makes one."
        )
    return as_entrant(fixed(game, policy))


def _plan(caller: str, agent: _Player, opponent: _Opponent, settings: Mapping[str, Any]) -> Plan:
    refuse_unknown_keywords(caller, settings, list(_Settings.__annotations__))
    # An array does not know its game, so it plays that of the other side.
    built = [each for each in (agent, opponent) if not isinstance(each, np.ndarray | str | None)]
    settings = {"episodes": default_episodes(*built), **settings}
    return Plan(game=as_entrant(built[0]).game if built else TICTACTOE, **settings)


def _trained(agent: _Player, opponent: _Opponent, plan: Plan) -> Curves:
    game, alone = plan.game, isinstance(opponent, str) and opponent == "self"
    other = None if alone else _entrant(game, random(game=game) if opponent is None else opponent)
    training = Training(_entrant(game, agent), other, plan)
    curves = Curves(plan, training.metrics)
    for advance in training.advances():
        curves.add(advance)
    return curves


def train(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_Settings]
) -> "pd.DataFrame":
    """Train copies of `agent`, and return every metric with a row per seed and checkpoint.

    `opponent` is an agent, a policy or "self"; the default is the random player. The settings are
    the config keys of the same names. The game is the agent's.
    """
    plan = _plan("train", agent, opponent, settings)
    for doubt in filter(None, map(shared_start, (agent, opponent))) if plan.seeds > 1 else ():
        warnings.warn(doubt, stacklevel=2)
    return _trained(agent, opponent, plan).frame()


def train_policy(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_OneSeed]
) -> Policy:
    """Train one seed as `train` does, and return its policy: a row for each board of its game."""
    plan = _plan("train_policy", agent, opponent, settings)
    if plan.seeds != 1:
        raise InputError("train_policy trains one seed, so it takes no seeds. Choose it with seed.")
    plan.checkpoints = []
    return _trained(agent, opponent, plan).snapshots["agent", plan.seed].policy
