"""Play on to each checkpoint, and measure there. Compiled as one piece with the episode loop."""

from typing import Any, NamedTuple

from tttlab.agents.interface import Agent, Rng
from tttlab.exact.outcomes import GRADES, grade
from tttlab.game.tables import OUTCOMES, Floats, Integers, Policy, assume_width
from tttlab.loop.episodes import Match, play_episodes, thread_seconds
from tttlab.training.rivals import Rivals

RATES = tuple(f"{outcome}_rate" for outcome in OUTCOMES)
EXACT = tuple(f"exact/{name}" for name in GRADES)
OPPONENT_EXACT = tuple(f"opponent_{name}" for name in EXACT)
SECONDS = "seconds"
_RATES_END = len(RATES)
_EXACT_END = _RATES_END + len(EXACT)


class Segment(NamedTuple):
    """Some episodes to play, and where to put what is measured on the way."""

    start: int
    stops: Integers
    rows: Floats  # one for each stop that is a checkpoint; only the last stop may be none
    # A row begins with RATES and EXACT. The other parts, which may be empty, begin here:
    rivals_at: int
    reports_at: int
    seconds_at: int
    seconds: Floats  # [0]: the processor's time in all episodes so far
    policy_buffer: Policy
    other_buffer: Policy  # for the opponent's, if that is needed
    reach_buffer: Floats


def window_rates(recent: Integers, played: int, out: Floats) -> None:
    games = min(played, len(recent))
    for outcome in range(len(out)):
        count = 0
        for slot in range(games):
            count += int(recent[slot] == outcome)
        out[outcome] = count / games


def play_segment(
    agent: Agent,
    opponent: Agent,
    agent_rng: Rng,
    opponent_rng: Rng,
    match: Match,
    segment: Segment,
    rivals: Rivals | None,
    reporter: Any,  # the agent, if it reports numbers of its own. None costs no compiling
) -> None:
    played, policy, reach = segment.start, segment.policy_buffer, segment.reach_buffer
    tables, other = match.tables, segment.other_buffer
    assume_width(policy, tables.rules.moves)
    assume_width(tables.successor, tables.rules.moves + 1)
    for n in range(len(segment.stops)):
        stop, began = int(segment.stops[n]), thread_seconds()
        play_episodes(agent, opponent, agent_rng, opponent_rng, match, played, stop)
        segment.seconds[0] += thread_seconds() - began
        played = stop
        if n == len(segment.rows):
            break
        row = segment.rows[n]
        row[segment.seconds_at] = segment.seconds[0]
        window_rates(match.recent, played, row[:_RATES_END])
        agent.policy(policy)
        grade(tables, policy, reach, row[_RATES_END:_EXACT_END])
        if len(other):
            opponent.policy(other)
        if segment.rivals_at > _EXACT_END:
            grade(tables, other, reach, row[_EXACT_END : segment.rivals_at])
        if rivals is not None:
            rivals.grade(tables, policy, reach, row[segment.rivals_at : segment.reports_at])
        if reporter is not None:
            reporter.report(row[segment.reports_at : segment.seconds_at])
