"""Reinforcement learning on tic-tac-toe and other small games, with exact answers.

The public API is the names below, `tttlab.envs`, `tttlab.toolkit` and `tttlab.testing`.
All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "1.0.0"

_RULES = (
    "alphazero double_q dqn expected_sarsa mcts menace minimax negamax ppo proof_numbers qlearn "
    "random sarsa score td"
)

if TYPE_CHECKING:
    from tttlab.agents.alphazero import alphazero as alphazero
    from tttlab.agents.double_q import double_q as double_q
    from tttlab.agents.dqn import dqn as dqn
    from tttlab.agents.expected_sarsa import expected_sarsa as expected_sarsa
    from tttlab.agents.mcts import mcts as mcts
    from tttlab.agents.menace import menace as menace
    from tttlab.agents.minimax import minimax as minimax
    from tttlab.agents.negamax import negamax as negamax
    from tttlab.agents.pool import past as past
    from tttlab.agents.ppo import ppo as ppo
    from tttlab.agents.proof_numbers import proof_numbers as proof_numbers
    from tttlab.agents.qlearn import qlearn as qlearn
    from tttlab.agents.random import random as random
    from tttlab.agents.sarsa import sarsa as sarsa
    from tttlab.agents.score import score as score
    from tttlab.agents.td import td as td
    from tttlab.api import BOARDS as BOARDS
    from tttlab.api import train as train
    from tttlab.api import train_policy as train_policy
    from tttlab.course.protocol import Board as Board
    from tttlab.course.protocol import Player as Player
    from tttlab.course.recipe import python as python
    from tttlab.errors import InputError as InputError
    from tttlab.game.naming import as_game as as_game
    from tttlab.game.naming import openspiel as openspiel
    from tttlab.game.rules import Rules as Rules
    from tttlab.players.api import as_policy as as_policy
    from tttlab.players.api import best_response as best_response
    from tttlab.players.api import evaluate as evaluate
    from tttlab.players.api import load_policy as load_policy
    from tttlab.recording.track import track as track
    from tttlab.reporting.tidy import load_curves as load_curves
    from tttlab.training.plan import Rewards as Rewards
else:
    # Each name is imported on first use. So a program loads only what it needs, and the command
    # listens for Ctrl-C before anything slow has begun.
    _HOMES = {name: f"agents.{name}" for name in _RULES.split()} | {
        "BOARDS": "api",
        "Board": "course.protocol",
        "InputError": "errors",
        "Player": "course.protocol",
        "Rewards": "training.plan",
        "Rules": "game.rules",
        "as_game": "game.naming",
        "openspiel": "game.naming",
        "as_policy": "players.api",
        "best_response": "players.api",
        "past": "agents.pool",
        "evaluate": "players.api",
        "load_curves": "reporting.tidy",
        "load_policy": "players.api",
        "python": "course.recipe",
        "track": "recording.track",
        "train": "api",
        "train_policy": "api",
    }
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'tttlab' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"tttlab.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_HOMES})
