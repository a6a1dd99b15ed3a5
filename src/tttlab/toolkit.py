"""The parts for writing a compiled agent of your own. docs/own-agent.md shows how."""

from tttlab.agents.estimates import Estimates, q_settings
from tttlab.agents.features import Features, new_features
from tttlab.agents.interface import Agent, Clock, Step
from tttlab.agents.interface import Episode as Game
from tttlab.agents.network import Network, new_network
from tttlab.agents.softmax import choose, softmax
from tttlab.agents.table import Table, new_table
from tttlab.game import tables
from tttlab.game.fieldsets import pick, spread
from tttlab.game.naming import GameLike, as_game
from tttlab.game.tables import DRAW, INVALID, LOSS, OPPONENT_INVALID, WIN

__all__ = [
    "DRAW",
    "INVALID",
    "LOSS",
    "OPPONENT_INVALID",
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
    "tables_of",
]


def tables_of(game: GameLike) -> tables.Tables:
    """A game's rules as arrays over its positions: `successor`, `free`, `mover` and `open`."""
    return tables.tables_of(as_game(game))
