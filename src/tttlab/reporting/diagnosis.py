"""How a policy does in one seat, as plain data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tttlab.agents.minimax import minimax
from tttlab.exact.ceilings import ceilings
from tttlab.exact.mistakes import Mistake, losing_turn
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances, exploitability
from tttlab.exact.search import losing_line, turns_reached
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import ALL_BOARDS, RANDOM_POLICY
from tttlab.training.snapshot import Snapshot

SHOWN_MISTAKES = 3


def own_values(agent: Snapshot, position: int) -> list[float | None] | None:
    """The agent's value of each field, with None where it has none."""
    if agent.values is None:
        return None
    return [value if np.isfinite(value) else None for value in agent.values[position].tolist()]


def _results(policy: Policy, opponent: Policy, seat: int) -> dict[str, float]:
    results = chances(TICTACTOE, policy, opponent, seat)
    return {outcome: results[outcome] for outcome in SEAT_OUTCOMES}


def seat_diagnosis(agent: Snapshot, seat: int, found: Sequence[Mistake]) -> dict[str, Any]:
    line = losing_line(TICTACTOE, agent.policy, seat)
    reached = list(turns_reached(TICTACTOE, agent.policy, seat))
    visits = agent.visits
    return {
        **_results(agent.policy, RANDOM_POLICY, seat),
        "exploitability": exploitability(TICTACTOE, agent.policy, seat),
        "unbeatable": line is None and not agent.estimated,
        "losing_line": line,
        "losing_turn": None if line is None else losing_turn(TICTACTOE, line, seat),
        "ceilings": ceilings(TICTACTOE, seat)._asdict(),
        "against_minimax": _results(agent.policy, minimax().chances, seat),
        "reachable_positions": len(reached),
        "unvisited_positions": None
        if visits is None
        else int((~visits[reached].any(axis=1)).sum()),
        "mistake_count": len(found),
        "mistakes": [
            {
                "board": ALL_BOARDS[mistake.position],
                **{key: value for key, value in mistake._asdict().items() if key != "position"},
                "values": own_values(agent, mistake.position),
                "policy": agent.policy[mistake.position].tolist(),
            }
            for mistake in found[:SHOWN_MISTAKES]
        ],
    }
