"""Who beats whom: the exact results of sets of policies against each other."""

from collections.abc import Iterable, Sequence
from itertools import islice, product

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.outcomes import meet, new_reach
from tttlab.game.tables import INVALID, LOSS, OPPONENT_INVALID, OUTCOMES, WIN, Floats, Policy
from tttlab.reporting.groups import Group
from tttlab.tracking.reading import load_agent
from tttlab.tracking.store import Store
from tttlab.training.training import KEPT_SEEDS

MOST_PLAYERS = 10
LEGEND = "The rest are draws, and an invalid move loses. 0 means never, and 0.0 less than 0.05."


def kept_policies(store: Store, group: Group) -> list[Policy]:
    """The final policies of a configuration's lowest seeds, of those that its runs have kept."""
    kept = {
        seed: part.run
        for part in group.parts
        for seed in part.seeds.tolist()
        if seed - int(part.run.params["seed"]) < KEPT_SEEDS
    }
    lowest = islice(sorted(kept), KEPT_SEEDS)
    return [load_agent(store, kept[seed], "agent", seed).policy for seed in lowest]


def duel(firsts: Sequence[Policy], seconds: Sequence[Policy]) -> tuple[float, float]:
    """The wins and the losses of whoever moves first, as the mean over every pair."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    # Copies, as the machine code is made for writable arrays of one type.
    sides = [[np.array(policy, np.float64) for policy in side] for side in (firsts, seconds)]
    reach = new_reach()
    results: Floats = np.empty((len(firsts) * len(seconds), len(OUTCOMES)))
    fast_meet = compiled(meet, sides[0][0], sides[1][0], 0, reach, results[0])
    for (first, second), result in zip(product(*sides), results, strict=True):
        fast_meet(first, second, 0, reach, result)
    mean = results.mean(axis=0)
    return mean[WIN] + mean[OPPONENT_INVALID], mean[LOSS] + mean[INVALID]


def head_to_head(players: Iterable[Sequence[Policy]]) -> list[list[str]]:
    """Wins / losses in percent, with a row for each player in the first seat."""
    players = list(players)
    return [
        [
            " / ".join(f"{100 * share:.1f}" if share else "0" for share in duel(row, column))
            for column in players
        ]
        for row in players
    ]


def duel_rows(store: Store, groups: Sequence[Group], notes: list[str]) -> list[list[str]]:
    """`head_to_head` for a report. If there is none, a note says why."""
    if len(groups) > MOST_PLAYERS:
        notes.append(f"For a head-to-head table, --filter down to {MOST_PLAYERS} configurations.")
    if not 1 < len(groups) <= MOST_PLAYERS:
        return []
    try:
        return head_to_head(kept_policies(store, group) for group in groups)
    except InputError as error:
        notes.append(f"There is no head-to-head table: {error}")
        return []
