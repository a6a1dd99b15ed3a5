"""Who beats whom: the exact results of sets of policies against each other."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.outcomes import meet, new_reach
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import (
    INVALID,
    LOSS,
    OPPONENT_INVALID,
    OUTCOMES,
    WIN,
    Floats,
    Policy,
    tables_of,
)
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.groups import Group
from tttlab.tracking.reading import load_agent
from tttlab.tracking.store import Store
from tttlab.training.sizes import KEPT_SEEDS

MOST_PLAYERS = 10
LEGEND = (
    "Each cell holds the row's exact wins / losses in percent, as the mean of both seats. The rest "
    "are draws, and an invalid move loses. 0 means never, and 0.0 less than 0.05."
)


def kept_policies(store: Store, group: Group) -> list[Policy]:
    """The final policies of a configuration's lowest seeds, of those that its runs have kept."""
    kept = {
        seed: part.run
        for part in group.parts
        for seed in part.seeds.tolist()
        if seed - int(part.run.params["seed"]) < KEPT_SEEDS
    }
    lowest = sorted(kept)[:KEPT_SEEDS]
    return [load_agent(store, kept[seed], "agent", seed).policy for seed in lowest]


def duel(firsts: Sequence[Policy], seconds: Sequence[Policy]) -> tuple[float, float]:
    """The wins and the losses of whoever moves first, as the mean over every pair."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    # Copies, as the machine code is made for writable arrays of one type.
    sides = [[np.array(policy, np.float64) for policy in side] for side in (firsts, seconds)]
    reach = new_reach(TICTACTOE)
    results: Floats = np.empty((len(firsts) * len(seconds), len(OUTCOMES)))
    fast_meet = compiled(meet, tables_of(TICTACTOE), sides[0][0], sides[1][0], 0, reach, results[0])
    for (first, second), result in zip(product(*sides), results, strict=True):
        fast_meet(tables_of(TICTACTOE), first, second, 0, reach, result)
    mean = results.mean(axis=0)
    return mean[WIN] + mean[OPPONENT_INVALID], mean[LOSS] + mean[INVALID]


def head_to_head(players: Sequence[Sequence[Policy]]) -> Floats:
    """How often each row beats each column, as the mean of both seats."""
    results = np.zeros((len(players), len(players), 2))
    for row, column in permutations(range(len(players)), 2):
        results[row, column] = duel(players[row], players[column])
    return (results[:, :, 0] + results[:, :, 1].T) / 2


def duel_text(wins: Floats, row: int, column: int) -> str:
    if row == column:
        return ""
    shares = wins[row, column], wins[column, row]
    return " / ".join(f"{100 * share:.1f}" if share else "0" for share in shares)


def add_duels(store: Store, analysis: Analysis) -> None:
    """If there can be none, a note says why."""
    groups = [each.group for each in analysis.ranked]
    if len(groups) > MOST_PLAYERS:
        analysis.notes.append(
            f"For a head-to-head table, --filter down to {MOST_PLAYERS} configurations."
        )
    elif len(groups) > 1:
        try:
            analysis.duels = head_to_head([kept_policies(store, group) for group in groups])
        except InputError as error:
            analysis.notes.append(f"There is no head-to-head table: {error}")
