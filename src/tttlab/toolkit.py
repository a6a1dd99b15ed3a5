"""The parts for writing a compiled agent of your own. docs/own-agent.md shows how."""

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.features import Features, new_features
from tttlab.agents.interface import Agent, Clock, Game, Step
from tttlab.agents.network import Network, new_network
from tttlab.agents.softmax import choose, softmax
from tttlab.agents.table import Table, new_table
from tttlab.game.fieldsets import pick, spread
from tttlab.game.tables import DRAW, INVALID, LOSS, OPPONENT_INVALID, WIN
from tttlab.game.tictactoe import FIELDS, FREE, OPEN, SUCCESSOR

__all__ = [
    "DRAW",
    "FIELDS",
    "FREE",
    "INVALID",
    "LOSS",
    "OPEN",
    "OPPONENT_INVALID",
    "SUCCESSOR",
    "WIN",
    "Agent",
    "Clock",
    "Estimates",
    "Features",
    "Game",
    "Network",
    "Step",
    "Table",
    "choose",
    "new_features",
    "new_network",
    "new_table",
    "pick",
    "q_settings",
    "softmax",
    "spread",
]
