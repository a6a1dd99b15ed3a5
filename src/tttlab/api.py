"""Train and evaluate from Python, with no Hydra and no MLflow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

import numpy as np

from tttlab.agents.random import random
from tttlab.errors import InputError
from tttlab.exact.ceilings import ceilings
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances, is_policy
from tttlab.exact.search import losing_line
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import SEATS
from tttlab.game.tables import Policy
from tttlab.training.plan import Plan, Rewards
from tttlab.training.replicate import Entrant
from tttlab.training.training import Training

if TYPE_CHECKING:
    import pandas as pd

Opponent = Entrant | Literal["self"] | None


class _OneSeed(TypedDict, total=False):
    episodes: int
    seat: str
    swap_every: int
    seed: int
    rewards: Rewards


class _Settings(_OneSeed, total=False):
    window: int
    checkpoints: int | Sequence[int]
    seeds: int


def _trained(agent: Entrant, opponent: Opponent, plan: Plan) -> Training:
    if opponent is None:
        opponent = random()
    training = Training(agent, None if opponent == "self" else opponent, plan)
    training.run()
    return training


def train(
    agent: Entrant, opponent: Opponent = None, **settings: Unpack[_Settings]
) -> "pd.DataFrame":
    """Train copies of `agent`, and return every metric with a row per seed and checkpoint.

    `opponent` is an agent, or "self"; the default is the random player. The settings are the
    config keys of the same names.
    """
    return _trained(agent, opponent, Plan(**settings)).curves()


def train_policy(agent: Entrant, opponent: Opponent = None, **settings: Unpack[_OneSeed]) -> Policy:
    """Train one seed as `train` does, and return its policy: a row for each of `tttlab.BOARDS`."""
    plan = Plan(**settings)
    plan.checkpoints = []
    return _trained(agent, opponent, plan).snapshots["agent", plan.seed].policy


def evaluate(policy: Policy) -> "pd.DataFrame":
    """Grade a policy exactly against the random player, with a row per seat."""
    import pandas as pd

    policy = np.asarray(policy, np.float64)
    if not is_policy(policy):
        raise InputError(
            f"A policy has the shape {RANDOM_POLICY.shape}, and in each row probabilities that "
            "add up to 1."
        )

    rows = []
    for seat in range(len(SEATS)):
        results, line = chances(policy, RANDOM_POLICY, seat), losing_line(policy, seat)
        graded = [results[outcome] for outcome in SEAT_OUTCOMES]
        rows.append([*graded, ceilings(seat).most_wins, line is None, line])
    columns = [*SEAT_OUTCOMES, "ceiling", "unbeatable", "losing_line"]
    return pd.DataFrame(rows, index=pd.Index(SEATS, name="seat"), columns=columns)
