"""Who beats whom: the exact results of sets of policies against each other."""

import math
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np

from tttlab.errors import InputError
from tttlab.exact.outcomes import meet, new_reach
from tttlab.game.tables import (
    OPPONENT_INVALID,
    OUTCOMES,
    WIN,
    Floats,
    Game,
    Policy,
    policy_shape,
    tables_of,
)
from tttlab.reporting.analysis import Analysis
from tttlab.reporting.groups import Group
from tttlab.tracking.reading import load_agent
from tttlab.tracking.store import Store
from tttlab.training.sizes import kept_seeds

_MOST_PLAYERS = 10
_MOST_ENTRIES = 10**8  # of all policies together, which is 800 MB
LEGEND = (
    "Each cell holds the row's exact wins / losses in percent, as the mean of both seats. The rest "
    "are draws, and an invalid move loses. 0 means never, and 0.0 less than 0.05."
)


def kept_policies(store: Store, group: Group) -> list[Policy]:
    """The final policies of a configuration's lowest seeds, of those that its runs have kept."""
    most = kept_seeds(group.game)
    kept = {
        seed: part.run
        for part in group.parts
        for seed in part.seeds.tolist()
        if seed - int(part.run.params["seed"]) < most
    }
    return [load_agent(store, kept[seed], "agent", seed).policy for seed in sorted(kept)[:most]]


def head_to_head(game: Game, players: Sequence[Sequence[Policy]]) -> Floats:
    """How often each row beats each column: the mean of both seats, over all pairs of policies."""
    from tttlab.loop.compiler import compiled  # numba is slow to import

    # The machine code is made for writable arrays of one type.
    players = [[np.require(policy, np.float64, ["C", "W"]) for policy in each] for each in players]
    tables, reach, out = tables_of(game), new_reach(game), np.empty(len(OUTCOMES))
    fast_meet = compiled(meet, tables, players[0][0], players[0][0], 0, reach, out)
    wins = np.zeros((len(players), len(players)))
    for row, column in permutations(range(len(players)), 2):
        meetings = list(product(players[row], players[column], (0, 1)))
        for policy, opponent, seat in meetings:
            fast_meet(tables, policy, opponent, seat, reach, out)
            wins[row, column] += (out[WIN] + out[OPPONENT_INVALID]) / len(meetings)
    return wins


def duel_text(wins: Floats, row: int, column: int) -> str:
    if row == column:
        return ""
    shares = wins[row, column], wins[column, row]
    return " / ".join(f"{100 * share:.1f}" if share else "0" for share in shares)


def add_duels(store: Store, analysis: Analysis) -> None:
    """If there can be none, a note says why."""
    game, groups = analysis.game, [each.group for each in analysis.ranked]
    most = min(_MOST_ENTRIES // (kept_seeds(game) * math.prod(policy_shape(game))), _MOST_PLAYERS)
    if len(groups) > max(most, 1):
        fix = f"--filter down to {most} configurations" if most > 1 else "choose a smaller game"
        analysis.notes.append(f"For a head-to-head table, {fix}.")
    elif len(groups) > 1:
        try:
            analysis.duels = head_to_head(game, [kept_policies(store, each) for each in groups])
        except InputError as error:
            analysis.notes.append(f"There is no head-to-head table: {error}")
