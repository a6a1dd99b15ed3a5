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

_ROUNDS, _SECONDS_A_ROUND = 10, 15.0
_NO_FUNCTION = "no function was found that makes all its moves from the board alone"
_USUAL_GAMES = 500  # of a program without chance
_LEAST_SAMPLED, _SAMPLED_A_ROUND, _MOST_UNSEEN = 2000, 6000, 0.005
"""One with chance in it is played on while this share of games is unlike any so far."""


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


def _play_enough(program: Program) -> bool:
    """Return whether its games are a sample. Raise Unreadable once they cannot become enough."""
    samples = program.draws() > NO_DRAW or program.varies()
    for number in range(1, _ROUNDS + 1):
        games = _SAMPLED_A_ROUND * len(program.seats) if samples else ALL_GAMES
        program.play(games, _SECONDS_A_ROUND, samples=samples)
        if program.cut_short:
            raise program.cut_short[0].error
        samples = program.draws() > NO_DRAW or program.varies()
        played = len(program.games)
        if not samples and program.is_walked:
            return False
        if samples and played > _LEAST_SAMPLED and _policy(program, samples=True)[1] < _MOST_UNSEEN:
            return True
        if played / number * _ROUNDS < (_LEAST_SAMPLED if samples else _USUAL_GAMES):
            break
    raise Unreadable(f"{_NO_FUNCTION}, and time allowed for only {len(program.games):,} games")


def grade_by_games(program: Program, script: Script, setting: Setting) -> Bot:
    if setting.pins.set:
        raise Unreadable(
            "no one function makes all its moves, so --set needs one, as FILE:NAME",
            needs_glue=False,
        )
    if program.retrains:
        raise Unreadable(f"{_NO_FUNCTION}, and it trains anew for each game")
    script.watch.keep_to(set())
    samples = _play_enough(program)
    policy, _ = _policy(program, samples=samples)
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
