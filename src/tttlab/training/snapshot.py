"""What is kept of an agent: enough to grade it, show it, play it and train it further."""

from dataclasses import dataclass, field

import numpy as np

from tttlab.agents.table import restore, tables_in
from tttlab.agents.weights import Arrays, restore_arrays
from tttlab.errors import InputError
from tttlab.game.rules import Rules
from tttlab.game.tables import Floats, Integers, Policy, policy_shape


@dataclass(frozen=True)
class Snapshot:
    game: Rules
    policy: Policy
    values: Floats | None = None  # -inf where the agent may not move
    visits: Integers | None = None
    estimated: bool = False  # the policy was sampled from answers that vary
    episodes: int = 0
    learnt: Arrays = field(default_factory=dict)  # what it holds outside tables, such as weights


def start_from(agent: object, snapshot: Snapshot) -> None:
    """Put all that a snapshot has learnt into the agent. Values go to its first table's likes."""
    tables = tables_in(agent)
    if tables and snapshot.values is not None and snapshot.visits is not None:
        for table in [each for each in tables if np.array_equal(each.values, tables[0].values)]:
            restore(table, snapshot.values, snapshot.visits)
    elif not snapshot.learnt:
        raise InputError(
            "only an agent that was saved with a table or weights can go on learning. "
            "Set frozen=true."
        )
    restore_arrays(agent, snapshot.learnt)


def new_policy(game: Rules) -> Policy:
    return np.zeros(policy_shape(game))
