"""What is kept of an agent: enough to grade it, show it, play it and train it further."""

from dataclasses import dataclass

import numpy as np

from tttlab.agents.table import restore, tables_in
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


def start_from(agent: object, snapshot: Snapshot) -> None:
    """Put a snapshot's values and visit counts into the agent's first table and its likes."""
    tables = tables_in(agent)
    if snapshot.values is None or snapshot.visits is None or not tables:
        raise InputError("only an agent with a table can go on learning. Set frozen=true.")
    for table in [each for each in tables if np.array_equal(each.values, tables[0].values)]:
        restore(table, snapshot.values, snapshot.visits)


def new_policy(game: Rules) -> Policy:
    return np.zeros(policy_shape(game))
