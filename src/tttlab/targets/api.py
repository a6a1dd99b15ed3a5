"""Policies from anything that plays, and their exact grades."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.ceilings import ceilings
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances, is_policy
from tttlab.exact.search import losing_line
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import FIELDS, SEATS
from tttlab.game.tables import OPEN, Policy
from tttlab.targets.resolver import resolve

if TYPE_CHECKING:
    import pandas as pd


def as_policy(source: Any) -> Policy:
    """Move probabilities with a row for each of `tttlab.BOARDS`."""
    array = np.asarray(source)
    if array.shape == (OPEN,):
        array = np.eye(FIELDS)[array]
    policy = np.array(array, np.float64)
    if not is_policy(policy):
        raise InputError(
            f"A policy has the shape {RANDOM_POLICY.shape}, and in each row probabilities that "
            "add up to 1."
        )
    return policy


def load_policy(target: str, seed: int | None = None, uri: str | None = None) -> Policy:
    """The policy of a run, a file, "minimax" or "random"."""
    return resolve(str(target), seed=seed, uri=uri).agent.policy


def evaluate(policy: Any, opponent: Any = None) -> "pd.DataFrame":
    """Grade a policy exactly, with a row per seat. The default opponent is the random player."""
    import pandas as pd

    policy, other = as_policy(policy), RANDOM_POLICY if opponent is None else as_policy(opponent)
    rows = []
    for seat in range(len(SEATS)):
        results, line = chances(policy, other, seat), losing_line(policy, seat)
        graded = [results[outcome] for outcome in SEAT_OUTCOMES]
        rows.append([*graded, ceilings(seat).most_wins, line is None, line])
    columns = [*SEAT_OUTCOMES, "ceiling", "unbeatable", "losing_line"]
    return pd.DataFrame(rows, index=pd.Index(SEATS, name="seat"), columns=columns)
