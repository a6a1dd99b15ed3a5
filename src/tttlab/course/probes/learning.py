"""Probes of whether rewards make a class play better, and whether it explores."""

import operator
from statistics import fmean

import numpy as np

from tttlab.course.probes.instance import Setup
from tttlab.course.probes.training import (
    LONG_TRAINING,
    SKILLED,
    SLIGHT,
    SURE,
    TEST,
    TRAINING,
    Games,
    each_game,
    in_test,
    lead,
    negated,
    seats_ignoring_rewards,
    skill,
    summary,
    train,
    turns_of,
)
from tttlab.course.tictactoe import FIELDS, OFF_BOARD, OPEN
from tttlab.exact.faults import Finding, either, hardly_explores, inline
from tttlab.exact.mistakes import cost, right_moves
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import SEATS, Integers

_OFTEN = 50
_TURN_AROUND = (
    "Look for min or argmin in its choice of a move, and for a wrong sign in its update, which "
    "should be value += alpha * (target - value)."
)


def prefers_worse(setup: Setup, games: Games) -> Finding | None:
    if min(skill(games, seat) for seat in (0, 1)) > SLIGHT:
        return None
    reverse = train(negated(setup, *setup.rewards), training := len(games) - TEST)
    if training == TRAINING and SURE / 4 < lead(in_test(reverse), in_test(games)) <= SURE:
        return prefers_worse(setup, train(setup, LONG_TRAINING))  # a slow learner
    for seat in (None, 0, 1):
        true, false = in_test(games, seat), in_test(reverse, seat)
        if lead(false, true) > SURE:
            where = "" if seat is None else f" in the {SEATS[seat]} seat"
            return Finding(
                "prefers_worse",
                f"After {training:,} games against random it {summary(true)}{where}. With the "
                f"sign of every reward reversed, it {summary(false)}.{_shunned_win(games, seat)}",
                _TURN_AROUND,
            )
    return None


def _shunned_win(games: Games, seat: int | None) -> str:
    won = {game.turns[-1].board: game.turns[-1] for game in games[:-TEST] if game.outcome == "win"}
    for game in in_test(games, seat):
        for turn in game.turns:
            if turn.board in won and (turn is not game.turns[-1] or game.outcome != "win"):
                board, move = inline(turn.board), won[turn.board].move
                return f" On {board} it had won with {move}, and later took {turn.answer}."
    return ""


def _gains_nothing(setup: Setup, games: Games, seat: int) -> bool:
    """One that needs no rewards may still be a good fixed rule, or read results off the board."""
    late = in_test(games, seat)
    if skill(games, seat) > SKILLED:
        return False
    if lead(late, in_test(train(setup, training=0), seat)) < SURE / 2:
        return True
    # A falling epsilon alone can make it better, but then its experience does not matter.
    others = in_test(list(each_game(setup, len(games) - TEST, luck=len(games))), seat)
    return fmean(map(operator.eq, late, others)) > 0.9


def learns_nothing(setup: Setup, games: Games) -> Finding | None:
    idle = seats_ignoring_rewards(setup, games)
    if not idle or not all(_gains_nothing(setup, games, seat) for seat in idle):
        return None
    same = "the same moves whether a win was rewarded or punished"
    if len(idle) == 1:
        return Finding(
            "one_seat",
            f"It learns in one seat only. In {len(games) // 2:,} games in the "
            f"{SEATS[idle[0]]} seat, it made all but {same}.",
            "Look for code that depends on who started, such as a test for the empty board.",
        )
    untrained, trained = train(setup, training=0), in_test(games)
    course = f"Untrained, it {summary(untrained)} against random. Trained, it {summary(trained)}."
    if lead(untrained, trained) > SURE and max(skill(games, seat) for seat in idle) < -SLIGHT:
        # It reads results off the board, so reversing its rewards showed nothing.
        return Finding("prefers_worse", course + _shunned_win(games, None), _TURN_AROUND)
    return Finding(
        "learns_nothing",
        f"In {len(games):,} games, it made {same}. {course}",
        "See that `reward(self, r, board)` is spelled so, and that it stores its update, with an "
        "alpha above 0, in a table of floats that outlives the game. `field` must read that table "
        "under the same key, and not always explore.",
    )


def _visits(games: Games) -> Integers:
    visits = np.zeros((OPEN, OFF_BOARD + 1), np.int64)
    for turn in turns_of(games):
        visits[turn.position, turn.move] += 1
    return visits[:, :FIELDS]


def too_little_exploration(setup: Setup, games: Games) -> Finding | None:
    """It has stopped trying other moves, before it had tried the right ones."""
    if not hardly_explores(TICTACTOE, _visits(games[TRAINING // 2 : -TEST])):
        return None
    games = train(setup, LONG_TRAINING)[:-TEST]
    if not hardly_explores(TICTACTOE, _visits(games[TRAINING // 2 :])):
        return None
    met = (visits := _visits(games)).sum(axis=1)
    stuck = [
        position
        for position in np.flatnonzero(met >= _OFTEN).tolist()
        if cost(TICTACTOE, position, int(visits[position].argmax()))
        and not visits[position, right_moves(TICTACTOE, position)].any()
    ]
    if len(stuck) < 2:
        return None
    position = max(stuck, key=met.item)
    board = next(turn.board for turn in turns_of(games) if turn.position == position)
    return Finding(
        "too_little_exploration",
        f"Too little exploration: after its first {TRAINING // 2:,} games it hardly tried other "
        f"moves. In {len(games):,} games it met {inline(board)} {met[position]:,} times, and never "
        f"took {either(right_moves(TICTACTOE, position))}, which is right there.",
        "While it trains, let it take a random field about one time in ten, or let that share "
        "fall far more slowly.",
    )
