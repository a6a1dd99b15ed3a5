"""How a target does in one seat."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tttlab.exact.ceilings import ceilings
from tttlab.exact.mistakes import Mistakes, losing_turn
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances
from tttlab.exact.search import turns_reached
from tttlab.findings.results import Chances, SeatGrade, ShownMistake
from tttlab.game.solver import seat_value
from tttlab.game.tables import Policy
from tttlab.players import Target
from tttlab.training.snapshot import Snapshot

_SHOWN_MISTAKES = 3


def own_values(agent: Snapshot, position: int) -> list[float | None] | None:
    """The agent's value of each move, with None where it has none."""
    if agent.values is None:
        return None
    return [value if np.isfinite(value) else None for value in agent.values[position].tolist()]


def _results(agent: Snapshot, opponent: Policy | None, seat: int) -> Chances:
    found = chances(agent.game, agent.policy, opponent, seat)
    return {outcome: found[outcome] for outcome in SEAT_OUTCOMES}


def wins_minus_losses(results: Mapping[str, Any]) -> Any:
    """An invalid move counts as a loss."""
    return results["win"] - results["loss"] - results["invalid"]


def seat_grade(
    target: Target, seat: int, mistakes: Mistakes, perfect: Policy, against: Target | None
) -> SeatGrade:
    game, agent = target.game, target.agent
    proofs, reached = target.proofs(seat), turns_reached(game, agent.policy, seat)
    unvisited = None if agent.visits is None else int((~agent.visits[reached].any(axis=1)).sum())
    other = against.agent.policy if against and 1 - seat in against.seats else None
    shown = [
        ShownMistake(
            *each,
            own_values(agent, each.position),
            agent.policy[each.position].tolist(),
        )
        for each in mistakes.costliest[:_SHOWN_MISTAKES]
    ]
    return SeatGrade(
        against_random=_results(agent, None, seat),
        against_minimax=_results(agent, perfect, seat),
        against=None if other is None else chances(game, agent.policy, other, seat),
        proofs=proofs,
        value=seat_value(game, seat),
        losing_turn=losing_turn(game, proofs.refutation, seat) if proofs.refutation else None,
        ceilings=ceilings(game, seat),
        reachable_positions=len(reached),
        unvisited_positions=unvisited,
        mistake_count=mistakes.total,
        mistakes=shown,
    )
