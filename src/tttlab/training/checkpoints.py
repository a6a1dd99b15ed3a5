"""Play on to each checkpoint, and measure there. Compiled as one piece with the episode loop."""

from typing import NamedTuple

from tttlab.agents.interface import Agent, Rng
from tttlab.exact.outcomes import GRADES, grade
from tttlab.game.tables import OUTCOMES, Floats, Integers, Policy, assume_width
from tttlab.loop.episodes import Match, play_episodes

RATES = tuple(f"{outcome}_rate" for outcome in OUTCOMES)
EXACT = tuple(f"exact/{name}" for name in GRADES)
OPPONENT_EXACT = tuple(f"opponent_{name}" for name in EXACT)
_RATES_END = len(RATES)
_EXACT_END = _RATES_END + len(EXACT)


class Segment(NamedTuple):
    """Some episodes to play, and where to put what is measured on the way."""

    start: int
    stops: Integers
    rows: Floats  # one for each stop that is a checkpoint; only the last stop may be none
    grade_opponent: bool
    policy_buffer: Policy
    reach_buffer: Floats


def window_rates(recent: Integers, played: int, out: Floats) -> None:
    games = min(played, len(recent))
    for outcome in range(len(out)):
        count = 0
        for slot in range(games):
            count += int(recent[slot] == outcome)
        out[outcome] = count / games


def play_segment(
    agent: Agent, opponent: Agent, agent_rng: Rng, opponent_rng: Rng, match: Match, segment: Segment
) -> None:
    played, policy, reach = segment.start, segment.policy_buffer, segment.reach_buffer
    assume_width(policy, match.tables.rules.moves)
    assume_width(match.tables.successor, match.tables.rules.moves + 1)
    for n in range(len(segment.stops)):
        stop = int(segment.stops[n])
        play_episodes(agent, opponent, agent_rng, opponent_rng, match, played, stop)
        played = stop
        if n < len(segment.rows):
            row = segment.rows[n]
            window_rates(match.recent, played, row[:_RATES_END])
            agent.policy(policy)
            grade(match.tables, policy, reach, row[_RATES_END:_EXACT_END])
            if segment.grade_opponent:
                opponent.policy(policy)
                grade(match.tables, policy, reach, row[_EXACT_END:])
