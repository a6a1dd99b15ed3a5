"""Reinforcement learning on tic-tac-toe, with exact answers.

The public API is the names below, `tttlab.toolkit` and `tttlab.testing`. All else may change.
"""

from tttlab.agents.double_q import double_q
from tttlab.agents.expected_sarsa import expected_sarsa
from tttlab.agents.menace import menace
from tttlab.agents.minimax import minimax
from tttlab.agents.negamax import negamax
from tttlab.agents.python.course import Board, Player
from tttlab.agents.python.recipe import python
from tttlab.agents.qlearn import qlearn
from tttlab.agents.random import random
from tttlab.agents.sarsa import sarsa
from tttlab.agents.score import score
from tttlab.agents.td import td
from tttlab.api import evaluate, train, train_policy
from tttlab.errors import InputError
from tttlab.game.tables import OPEN_BOARDS as _OPEN_BOARDS
from tttlab.training.plan import Rewards

__version__ = "1.0.0"

BOARDS = tuple(_OPEN_BOARDS)
"""The board that each row of a policy stands for."""

__all__ = [
    "BOARDS",
    "Board",
    "InputError",
    "Player",
    "Rewards",
    "double_q",
    "evaluate",
    "expected_sarsa",
    "menace",
    "minimax",
    "negamax",
    "python",
    "qlearn",
    "random",
    "sarsa",
    "score",
    "td",
    "train",
    "train_policy",
]
