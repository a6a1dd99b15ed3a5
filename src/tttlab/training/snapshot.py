"""What is kept of an agent: enough to grade it, show it, play it and train it further."""

from dataclasses import dataclass, field

import numpy as np

from tttlab.agents.interface import parts
from tttlab.agents.table import restore, tables_in
from tttlab.agents.visits import Visits
from tttlab.agents.weights import Arrays, restore_arrays
from tttlab.errors import InputError
from tttlab.game.tables import Floats, Game, Integers, Policy, policy_shape


@dataclass(frozen=True)
class Snapshot:
    game: Game
    policy: Policy
    values: Floats | None = None  # -inf where the agent may not move
    visits: Integers | None = None
    estimated: bool = False  # the policy was sampled from answers that vary
    episodes: int = 0
    learnt: Arrays = field(default_factory=dict)  # what it holds outside tables, such as weights


def start_from(agent: object, snapshot: Snapshot) -> None:
    """Put a snapshot into the agent. Its values go to every table that starts as the first does."""
    tables = tables_in(agent)
    if tables and snapshot.values is not None and snapshot.visits is not None:
        for table in [each for each in tables if np.array_equal(each.values, tables[0].values)]:
            restore(table, snapshot.values, snapshot.visits)
    elif not snapshot.learnt:
        raise InputError(
            "only an agent that was saved with a table or weights can go on learning. "
            "Set frozen=true."
        )
    for part in parts(agent):
        if isinstance(part, Visits) and snapshot.visits is not None:
            part.counts[...] = snapshot.visits
    restore_arrays(agent, snapshot.learnt)


def new_policy(game: Game) -> Policy:
    return np.zeros(policy_shape(game))
