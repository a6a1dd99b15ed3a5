"""How a target does in one seat, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tttlab.exact.ceilings import ceilings
from tttlab.exact.mistakes import Mistake, losing_turn, mistakes
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances
from tttlab.exact.search import turns_reached
from tttlab.game.boards import board_of
from tttlab.game.solver import seat_value
from tttlab.game.tables import Policy
from tttlab.targets import Target
from tttlab.training.snapshot import Snapshot

SHOWN_MISTAKES = 3
MOST_MISTAKES = 10_000  # more than a seat of tic-tac-toe has


def own_values(agent: Snapshot, position: int) -> list[float | None] | None:
    """The agent's value of each move, with None where it has none."""
    if agent.values is None:
        return None
    return [value if np.isfinite(value) else None for value in agent.values[position].tolist()]


def results(agent: Snapshot, opponent: Policy | None, seat: int) -> dict[str, Any]:
    found = chances(agent.game, agent.policy, opponent, seat)
    return {outcome: found[outcome] for outcome in SEAT_OUTCOMES}


def wins_minus_losses(grade: Mapping[str, Any]) -> Any:
    """An invalid move counts as a loss."""
    return grade["win"] - grade["loss"] - grade["invalid"]


def common_mistakes(target: Target, seat: int) -> list[Mistake]:
    """The costliest of those that it makes in every reading."""
    found = mistakes(target.game, target.agent.policy, seat, MOST_MISTAKES)
    if not target.alternatives:
        return found
    common = {each[:2] for each in mistakes(target.game, target.common_policy(), seat)}
    return [each for each in found if each[:2] in common]


def seat_diagnosis(
    target: Target, seat: int, found: Sequence[Mistake], perfect: Policy
) -> dict[str, Any]:
    game, agent = target.game, target.agent
    proofs, reached = target.proofs(seat), turns_reached(game, agent.policy, seat)
    unvisited = None if agent.visits is None else int((~agent.visits[reached].any(axis=1)).sum())
    return {
        **results(agent, None, seat),
        **proofs,
        "value": seat_value(game, seat),
        "losing_turn": proofs["refutation"] and losing_turn(game, proofs["refutation"], seat),
        "ceilings": ceilings(game, seat)._asdict(),
        "against_minimax": results(agent, perfect, seat),
        "reachable_positions": len(reached),
        "unvisited_positions": unvisited,
        "mistake_count": len(found),
        "mistakes": [
            {
                "board": board_of(game, mistake.position),
                **{key: value for key, value in mistake._asdict().items() if key != "position"},
                "values": own_values(agent, mistake.position),
                "policy": agent.policy[mistake.position].tolist(),
            }
            for mistake in found[:SHOWN_MISTAKES]
        ],
    }
