"""Reinforcement learning on tic-tac-toe, with exact answers.

The public API is the names below, `tttlab.envs`, `tttlab.toolkit` and `tttlab.testing`.
All else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tttlab.agents.double_q import double_q
from tttlab.agents.expected_sarsa import expected_sarsa
from tttlab.agents.menace import menace
from tttlab.agents.minimax import minimax
from tttlab.agents.negamax import negamax
from tttlab.agents.proof_numbers import proof_numbers
from tttlab.agents.python.course import Board, Player
from tttlab.agents.python.recipe import python
from tttlab.agents.qlearn import qlearn
from tttlab.agents.random import random
from tttlab.agents.sarsa import sarsa
from tttlab.agents.score import score
from tttlab.agents.td import td
from tttlab.api import train, train_policy
from tttlab.errors import InputError
from tttlab.game.tables import OPEN_BOARDS as _OPEN_BOARDS
from tttlab.training.plan import Rewards

if TYPE_CHECKING:
    from tttlab.recording.track import track
    from tttlab.reporting.tidy import load_curves
    from tttlab.targets.api import as_policy, evaluate, load_policy

__version__ = "1.0.0"

# Imported on first use, so that a program that only trains starts quickly.
_LATE = {
    "as_policy": "targets.api",
    "evaluate": "targets.api",
    "load_curves": "reporting.tidy",
    "load_policy": "targets.api",
    "track": "recording.track",
}

BOARDS = tuple(_OPEN_BOARDS)
"""The board that each row of a policy stands for."""

__all__ = [
    "BOARDS",
    "Board",
    "InputError",
    "Player",
    "Rewards",
    "as_policy",
    "double_q",
    "evaluate",
    "expected_sarsa",
    "load_curves",
    "load_policy",
    "menace",
    "minimax",
    "negamax",
    "proof_numbers",
    "python",
    "qlearn",
    "random",
    "sarsa",
    "score",
    "td",
    "track",
    "train",
    "train_policy",
]

if not TYPE_CHECKING:  # or mypy would accept any name

    def __getattr__(name):
        if name not in _LATE:
            raise AttributeError(f"module 'tttlab' has no attribute {name!r}")
        return getattr(import_module(f"tttlab.{_LATE[name]}"), name)

    def __dir__():
        return [*globals(), *_LATE]
