"""All that `check` says about a policy, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tttlab.agents.minimax import minimax
from tttlab.exact.ceilings import ceilings
from tttlab.exact.mistakes import Mistake, losing_turn, mistakes
from tttlab.exact.outcomes import SEAT_OUTCOMES, chances
from tttlab.exact.search import losing_line, turns_reached
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import SEATS
from tttlab.game.tables import BOARDS, MOVER, Policy
from tttlab.reporting.labels import percent
from tttlab.training.snapshot import Snapshot

SHOWN_MISTAKES = 3


def own_values(agent: Snapshot, position: int) -> list[float | None] | None:
    """The agent's value of each field, with None where it has none."""
    if agent.values is None:
        return None
    return [value if np.isfinite(value) else None for value in agent.values[position].tolist()]


def diagnose(
    agent: Snapshot, seats: Sequence[int], params: Mapping[str, str], side: str
) -> dict[str, Any]:
    """`params` are those of the run in which the agent was `side`, if any."""
    by_seat = {
        name: _diagnose_seat(agent, seat, params, side) if seat in seats else None
        for seat, name in enumerate(SEATS)
    }
    return {**by_seat, "estimated": agent.estimated}


def _results(policy: Policy, opponent: Policy, seat: int) -> dict[str, float]:
    results = chances(policy, opponent, seat)
    return {outcome: results[outcome] for outcome in SEAT_OUTCOMES}


def _diagnose_seat(
    agent: Snapshot, seat: int, params: Mapping[str, str], side: str
) -> dict[str, Any]:
    line, found = losing_line(agent.policy, seat), mistakes(agent.policy, seat)
    reached = list(turns_reached(agent.policy, seat))
    results = _results(agent.policy, RANDOM_POLICY, seat)
    visits = agent.visits
    return {
        **results,
        "unbeatable": line is None and not agent.estimated,
        "losing_line": line,
        "losing_turn": None if line is None else losing_turn(line, seat),
        "ceilings": ceilings(seat)._asdict(),
        "against_minimax": _results(agent.policy, minimax().chances, seat),
        "reachable_positions": len(reached),
        "unvisited_positions": None
        if visits is None
        else int((~visits[reached].any(axis=1)).sum()),
        "mistake_count": len(found),
        "mistakes": [
            {
                "board": BOARDS[mistake.position],
                **{key: value for key, value in mistake._asdict().items() if key != "position"},
                "values": own_values(agent, mistake.position),
                "policy": agent.policy[mistake.position].tolist(),
            }
            for mistake in found[:SHOWN_MISTAKES]
        ],
        "hint": _hint(agent, seat, results, found, params, side) if found else None,
    }


def _untried_share(agent: Snapshot, found: list[Mistake]) -> float:
    """How much of the damage is done where training never tried a right move."""
    assert agent.visits is not None
    weights = np.array([mistake.chance * mistake.cost for mistake in found])
    untried = [not agent.visits[each.position, each.right_moves].any() for each in found]
    return float(weights[untried].sum() / weights.sum())


def _hint(
    agent: Snapshot,
    seat: int,
    results: dict[str, float],
    found: list[Mistake],
    params: Mapping[str, str],
    side: str,
) -> str | None:
    if agent.visits is None or not params:
        return None
    swaps = params["seat"] == "alternate" and int(params["swap_every"]) < int(params["episodes"])
    if not swaps and not agent.visits[seat == MOVER].any():
        return "It never trained in this seat. Use seat=alternate, with swap_every below episodes."
    if results["invalid"] > results["loss"]:
        return (
            "It still makes invalid moves. Train longer, or let it choose among free fields only."
        )
    if results["loss"] and params.get(f"{side}.tell_result") == "False":
        return (
            "Losses are not punished: `reward` is called only after its own moves, so it never "
            f"hears of a loss. Try {side}.tell_result=true rewards.loss=-2. "
            "docs/own-agent.md lists other common faults."
        )
    learns_from_rewards = params.get(side) not in ("menace", "negamax")
    loss, draw = float(params["rewards.loss"]), float(params["rewards.draw"])
    if results["loss"] and learns_from_rewards and loss >= draw:
        return "Losses are not punished: a loss pays no less than a draw. Lower rewards.loss."
    if results["win"] > (safe := ceilings(seat).most_wins_unbeaten) + 1e-9:
        return (
            f"It takes risks that pay against random: above {percent(safe)} "
            "wins a policy must sometimes lose. For safety try rewards.loss=-20 or opponent=self."
        )
    if _untried_share(agent, found) > 0.5:
        return (
            "Too little exploration: where it errs most, training never tried the right move. "
            "Raise epsilon, train longer, or train against a more varied opponent."
        )
    if params.get(side) == "python":
        return "Compare its update with the common faults in docs/own-agent.md."
    return None
