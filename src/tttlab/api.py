"""Train from Python, with no Hydra and no MLflow."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from tttlab.agents.fixed import fixed
from tttlab.agents.interface import Agent
from tttlab.agents.mcts import MCTS
from tttlab.agents.pool import pool
from tttlab.agents.random import random
from tttlab.agents.weights import shared_start
from tttlab.errors import InputError, refuse_unknown_keywords
from tttlab.exact.outcomes import is_policy
from tttlab.game.naming import GameLike, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS, Game, Policy
from tttlab.training.curves import Curves
from tttlab.training.entrant import Entrant, Rule, as_entrant
from tttlab.training.plan import Plan, Rewards, default_episodes
from tttlab.training.rivals import NOBODY
from tttlab.training.training import Training

if TYPE_CHECKING:
    import pandas as pd

BOARDS = TICTACTOE.boards
"""The board that each row of a policy of tic-tac-toe stands for."""

_Player = Agent | MCTS | Entrant | Policy
_Opponent = _Player | list[Any] | str | None


class _OneSeed(TypedDict, total=False):
    episodes: int
    seat: str
    swap_every: int
    seed: int
    rewards: Rewards
    game: GameLike  # if neither player holds it
    window: int  # these two change no policy
    checkpoints: int | Sequence[int]


class _Settings(_OneSeed, total=False):
    seeds: int
    against: Any


def _entrant(game: Game, player: object) -> Entrant:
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
    built = [
        each for each in (agent, opponent) if not isinstance(each, np.ndarray | list | str | None)
    ]
    settings = {"episodes": default_episodes(*built), **settings}
    settings.pop("against", None)
    games = (as_entrant(each).game for each in built)
    game = settings.pop("game", None) or next(filter(None, games), TICTACTOE)
    return Plan(game=as_game(game), **settings)


def _opponent(given: _Opponent, plan: Plan) -> Entrant | None:
    game = plan.game
    if isinstance(given, str) and given == "self":
        return None
    if isinstance(given, list | str):
        from tttlab.players.api import as_opponents  # slow to import

        seats = [1 - SEATS.index(plan.seat)] if plan.seat in SEATS else [0, 1]
        members = as_opponents(given, game, seats)
        estimates = any(each.estimated for each in members)
        return Rule(pool(game, [each.policy for each in members]), estimates)
    return _entrant(game, random(game=game) if given is None else given)


def _trained(agent: _Player, opponent: _Opponent, plan: Plan, against: Any = None) -> Curves:
    rivals = NOBODY
    if against is not None:
        from tttlab.players.api import as_against  # slow to import

        rivals = as_against(against, plan.game)
    training = Training(_entrant(plan.game, agent), _opponent(opponent, plan), plan, rivals)
    curves = Curves(plan, training.metrics)
    for advance in training.advances():
        curves.add(advance)
    return curves


def train(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_Settings]
) -> "pd.DataFrame":
    """Train copies of `agent`, and return every metric with a row per seed and checkpoint.

    `opponent` is an agent, a policy, a TARGET, a list of players for a pool, or "self"; the default
    is the random player. The settings are the config keys of the same names. The game is the
    agent's.
    """
    plan = _plan("train", agent, opponent, settings)
    for doubt in filter(None, map(shared_start, (agent, opponent))) if plan.seeds > 1 else ():
        warnings.warn(doubt, stacklevel=2)
    return _trained(agent, opponent, plan, settings.get("against")).frame()


def train_policy(
    agent: _Player, opponent: _Opponent = None, **settings: Unpack[_OneSeed]
) -> Policy:
    """Train one seed as `train` does, and return its policy: a row for each board of its game."""
    plan = _plan("train_policy", agent, opponent, settings)
    if plan.seeds != 1:
        raise InputError("train_policy trains one seed, so it takes no seeds. Choose it with seed.")
    plan.checkpoints = []
    return _trained(agent, opponent, plan).snapshots["agent", plan.seed].policy
