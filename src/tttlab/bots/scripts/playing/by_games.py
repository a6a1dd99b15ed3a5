"""Grades a program by the games that it has played, where no one function makes its moves."""

import numpy as np

from tttlab.bots.reading import Bot, Unreadable, described, whole_agent
from tttlab.bots.scripts.asking import Setting
from tttlab.bots.scripts.grading import moves_text
from tttlab.bots.scripts.playing.doubts import doubts_of
from tttlab.bots.scripts.playing.person import Moves, position_after
from tttlab.bots.scripts.playing.program import ALL_GAMES, Program
from tttlab.bots.scripts.script import Script
from tttlab.exact.search import losing_line
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import (
    FIELDS,
    MINIMAX_VALUES,
    MOVER,
    OPEN,
    OUTCOME,
    RANDOM_POLICY,
    SUCCESSOR,
)
from tttlab.usercode.rng_state import NO_DRAW

_SECONDS_WITHOUT_A_FUNCTION = 45.0
_NO_FUNCTION = "no function was found that makes all its moves from the board alone"
_SAMPLED_GAMES, _MOST_UNSEEN = 6000, 0.005
"""A program with chance in it plays that many, and more while this share of games is unlike any."""


def _policy(program: Program, *, samples: bool) -> tuple[Policy, float]:
    """Also return the share of games against random that come to a position that was never seen.

    It plays perfectly there, so that no mistake is shown that it never made.
    """
    counts = program.counts(samples=samples)
    totals = counts.sum(axis=1, keepdims=True)
    policy = np.where(
        totals, counts / np.maximum(totals, 1), np.eye(FIELDS)[MINIMAX_VALUES.argmax(axis=1)]
    )
    unseen, known = 0.0, np.zeros(OPEN, np.bool_)
    for seat in program.seats:
        reach, missed = np.zeros(len(OUTCOME)), np.zeros(len(OUTCOME))
        reach[0] = 1.0
        for position in range(OPEN):
            if reach[position]:
                is_own = MOVER[position] == seat
                known[position] |= is_own
                missed[position] = reach[position] * (is_own and not totals[position, 0])
                reach[SUCCESSOR[position, :FIELDS]] += (
                    reach[position] * (policy if is_own else RANDOM_POLICY)[position]
                )
        unseen = max(unseen, float(missed.sum()))
    return policy * known[:, None], unseen


def _order_notes(program: Program, policy: Policy) -> list[str]:
    """For a bot that answers one board in two ways, by the order in which its marks came.

    Its mean policy gets the same results against random, but may hold games that it never plays.
    """
    first: dict[int, Moves] = {}
    for game in program.games:
        for turn in range(game.seat, len(game.moves), 2):
            moves = game.moves[: turn + 1]
            other = first.setdefault(position_after(moves[:-1]), moves)
            if other[-1] == moves[-1]:
                continue
            both = (f"{moves_text(each[:-1])} it takes {each[-1]}" for each in (other, moves))
            why = f"the order of the moves matters to it: {', and '.join(both)}"
            played = {each.moves for each in program.games}
            lines = (losing_line(TICTACTOE, policy, seat) for seat in program.seats)
            if any(line and tuple(line) not in played for line in lines):
                raise Unreadable(f"{why}. A policy has one answer for a board", needs_glue=False)
            return [f"Only its results against random are exact, as {why}."]
    return []


def grade_by_games(program: Program, script: Script, setting: Setting) -> Bot:
    if setting.pins.set:
        raise Unreadable(
            "no one function makes all its moves, so --set needs one, as FILE:NAME",
            needs_glue=False,
        )
    if program.retrains:
        raise Unreadable(f"{_NO_FUNCTION}, and it trains anew for each game")
    script.watch.keep_to(set())
    samples = program.draws() > NO_DRAW or program.varies()
    if not samples:
        program.play(ALL_GAMES, _SECONDS_WITHOUT_A_FUNCTION)
        samples = program.draws() > NO_DRAW or program.varies()
    policy, unseen = _policy(program, samples=samples)
    for _ in range(4 if samples else 0):
        program.play(
            _SAMPLED_GAMES * len(program.seats), _SECONDS_WITHOUT_A_FUNCTION / 3, samples=True
        )
        policy, unseen = _policy(program, samples=True)
        if program.cut_short or (unseen < _MOST_UNSEEN and len(program.games) > _SAMPLED_GAMES / 3):
            break
    for each in program.cut_short:
        raise each.error
    is_sampled = unseen < _MOST_UNSEEN and len(program.games) > _SAMPLED_GAMES / 3
    if not (is_sampled if samples else program.is_walked):
        raise Unreadable(f"{_NO_FUNCTION}, and time allowed for only {len(program.games):,} games")
    notes = [
        "No one function makes all its moves from the board alone, so it is graded by its games."
    ]
    doubts = [] if samples else doubts_of(program, policy)
    if not samples:
        notes += _order_notes(program, policy) + doubts
    seats = [seat for seat in program.seats if seat in setting.pins.wanted_seats]
    if not seats:
        raise Unreadable(
            f"it does not play the {SEATS[setting.pins.wanted_seats[0]]} seat", needs_glue=False
        )
    known = policy.any(axis=1) & np.isin(MOVER, seats)
    marks = {
        game.seat: game.marks
        for game in program.games
        if game.seat in seats and game.marks.own is not None
    }
    reading = described("the program", None, marks, [""], notes, "played") | {"untrained": False}
    return Bot(whole_agent(policy, known, estimated=samples or bool(doubts)), known, seats, reading)
