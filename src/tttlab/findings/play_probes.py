"""Probes of how a class plays. Each trains it twice, with one thing changed, and compares."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

import numpy as np

from tttlab.course.protocol import BLANK
from tttlab.exact.faults import Finding, either, hardly_explores, inline
from tttlab.exact.mistakes import cost, right_moves
from tttlab.exact.outcomes import chances
from tttlab.findings.pupil import AFTER_MOVE, COPIES, Pupil, Record, Setup, Turn
from tttlab.game import rules
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Integers
from tttlab.game.tictactoe import FIELDS, OFF_BOARD, OPEN, RANDOM_POLICY, SIDE

TRAINING, TEST = 1500, 600
_PATIENT_TRAINING = 10_000
_SURE = 4.0  # standard errors
SKILLED = 0.6  # more than any fixed order of fields has
_SLIGHT = 0.3
_ENOUGH_BOARDS = 20
_OFTEN = 50
_MANY_LOSSES = 0.2  # in the second seat

Story = list[Record]


def _games(
    setup: Setup, training: int = TRAINING, seats: Sequence[int] = (0, 1), luck: int = 0
) -> Iterator[Record]:
    """Another `luck` gives other games in training, and the same in the test."""
    pupil = Pupil(setup)
    for number in range(training + TEST):
        if number >= training:
            pupil.stop_exploring()
        seed = number + luck * (number < training)
        yield pupil.play(seats[number % len(seats)], seed=seed)


def story(setup: Setup, training: int = TRAINING, seats: Sequence[int] = (0, 1)) -> Story:
    """Games against random. In the last TEST of them, its eval_attrs are set."""
    return list(_games(setup, training, seats))


def first_story(setup: Setup) -> Story:
    """A longer one if rewards make no difference at first: a class may begin by only exploring."""
    games = story(setup)
    return story(setup, _PATIENT_TRAINING) if _deaf_seats(setup, games) else games


def plays_alike(setup: Setup, games: Story, first: int | None = None) -> bool:
    """Whether it has the same story, or at least the same `first` games."""
    return all(map(operator.eq, games[:first], _games(setup, len(games) - TEST)))


def repaid(setup: Setup, **rewards: float | None) -> Setup:
    return replace(setup, rewards={**setup.rewards, **rewards})


def negated(setup: Setup, *outcomes: str) -> Setup:
    return repaid(setup, **{name: -(setup.rewards[name] or 0.0) for name in outcomes})


def _punishing_wins(setup: Setup) -> Setup:
    """By another amount than it paid, or a class that drops the sign would seem to hear nothing."""
    return repaid(negated(setup, "draw", "loss"), win=-3 * (setup.rewards["win"] or 0.0))


def _tested(games: Story, seat: int | None = None) -> Story:
    return [game for game in games[-TEST:] if seat in (None, game.seat)]


def _lead(better: Story, worse: Story) -> float:
    """By how many standard errors the first games went better."""
    scores = [np.array([game.score for game in games]) for games in (better, worse)]
    error = np.sqrt(sum(each.var() / len(each) for each in scores))
    return float((scores[0].mean() - scores[1].mean()) / max(error, 0.01))


def _skill(games: Story, seat: int) -> float:
    """Its wins minus losses in the test, less those of a random player."""
    chance = chances(TICTACTOE, RANDOM_POLICY, RANDOM_POLICY, seat)
    return fmean(game.score for game in _tested(games, seat)) - chance["win"] + chance["loss"]


def _results(games: Story) -> str:
    scores = np.array([game.score for game in games])
    return f"won {np.mean(scores > 0):.0%} and lost {np.mean(scores < 0):.0%}"


def _first_difference(one: Story, other: Story) -> tuple[Turn, Turn]:
    turns = [[turn for game in games for turn in game.turns] for games in (one, other)]
    return next(pair for pair in zip(*turns, strict=False) if pair[0].move != pair[1].move)


def _moves(game: Record) -> list[int]:
    return [turn.move for turn in game.turns]


def _free(board: str) -> list[int]:
    return [field for field, mark in enumerate(board) if mark == BLANK]


# What else a number may mean, and the mend.
_NUMBERINGS: dict[str, tuple[Callable[[Turn], int | None], str]] = {
    "counted from 1 to 9": (lambda turn: turn.move - 1, "Subtract 1."),
    "counted column by column": (
        lambda turn: turn.move % SIDE * SIDE + turn.move // SIDE,
        "Return 3 * row + column.",
    ),
    "taken as a place in the list of free fields": (
        lambda turn: dict(enumerate(_free(turn.board))).get(turn.move),
        "Return free[index], and not the index.",
    ),
}


def move_format(games: Story) -> Finding | None:
    turns = [turn for game in games for turn in game.turns]
    invalid = [turn for turn in turns if turn.move not in _free(turn.board)]
    rule = "`field` must return one number from 0 to 8, counted row by row."

    def found(turn: Turn, fault: str, mend: str) -> Finding:
        evidence = f"On {inline(turn.board)} it answered {turn.answer}. {fault}"
        return Finding("move_format", evidence, f"{rule} {mend}".rstrip())

    no_fields = [turn for turn in turns if turn.move == OFF_BOARD or _is_fraction(turn.answer)]
    are_numbers = all(turn.answer == "9" for turn in no_fields)
    if are_numbers and len({turn.board for turn in invalid}) >= _ENOUGH_BOARDS:
        for name, (meaning, mend) in _NUMBERINGS.items():
            varied = len({turn.move for turn in invalid}) > 2
            if varied and all(meaning(turn) in _free(turn.board) for turn in invalid):
                fault = f"All {len(invalid):,} of its invalid moves are free fields if {name}."
                return found(invalid[0], fault, mend)
    if not no_fields:
        return None
    mend = ""
    if are_numbers:
        never_0 = all(turn.move for turn in turns)
        mend = "Subtract 1." if never_0 else "Note that random.randint(0, 9) can give 9."
    elif no_fields[0].answer[0] in "([":
        mend = "For a row and a column, return 3 * row + column."
    return found(no_fields[0], f"{len(no_fields):,} of {len(turns):,} answers name no field.", mend)


def _is_fraction(answer: str) -> bool:
    """`int` makes a field of 0.73, but it is surely a move's value."""
    try:
        return not float(answer).is_integer()
    except ValueError:
        return False


def keeps_live_board(setup: Setup, games: Story) -> tuple[Finding, Setup] | None:
    """Also the terms on which it does better. A class may keep the list on purpose."""
    if plays_alike(replace(setup, lists=COPIES), games):
        return None
    training = len(games) - TEST
    for lists, when in ((COPIES, "in each call"), (AFTER_MOVE, "for each of its turns")):
        better = _tested(story(mended := replace(setup, lists=lists), training))
        if _lead(better, _tested(games)) > _SURE:
            first = next((game for game in games if len(game.turns) > 1), games[0])
            return Finding(
                "keeps_live_board",
                f"It keeps the list that it is given, which changes: "
                f"{inline(first.turns[0].board)} had become {inline(first.end)} when its game "
                f"ended. After {training:,} games it {_results(_tested(games))}. Given a new list "
                f"{when}, it {_results(better)}.",
                "To remember a position, keep a copy: tuple(board) or ''.join(board).",
            ), mended
    return None


def assumes_x_starts(
    setup: Setup, trainings: Sequence[int] = (TRAINING, _PATIENT_TRAINING)
) -> Finding | None:
    seat = 1 - rules.MARKS.index(setup.symbol)  # the one in which O starts
    other = replace(setup, symbol=rules.MARKS[seat])
    pairs = zip(_games(setup, seats=[seat]), _games(other, seats=[seat]), strict=True)
    if all(_moves(one) == _moves(two) for one, two in islice(pairs, TEST)):
        return None
    # Marks can also decide ties, which gives a learner a small lead that does not last.
    for training in trainings:
        usual, x_first = (story(each, training, [seat])[-2 * TEST :] for each in (setup, other))
        gap = fmean(a.score - b.score for a, b in zip(x_first, usual, strict=True))
        if _lead(x_first, usual) < _SURE or gap < _SLIGHT / 2:
            return None
    if _skill(x_first, seat) < SKILLED:  # the marks only choose between two blind orders of fields
        return None
    lost = [pair for pair in zip(usual, x_first, strict=True) if pair[0].score < pair[1].score]
    seen, swapped = _first_difference(*map(list, zip(*lost, strict=True)))
    return Finding(
        "assumes_x_starts",
        f"It keeps its symbol {setup.symbol} in either seat, so in the {rules.SEATS[seat]} seat O "
        f"starts. There it {_results(usual)}. With the marks swapped, so that X "
        f"starts, it {_results(x_first)}. It answered {seen.answer} on "
        f"{inline(seen.board)}, but {swapped.answer} on {inline(swapped.board)}.",
        "Take its own mark from the symbol that the constructor is given, and not from a count of "
        "the marks on the board.",
    )


_TURN_AROUND = (
    "Look for min or argmin in its choice of a move, and for a wrong sign in its update, which "
    "should be value += alpha * (target - value)."
)


def prefers_worse(setup: Setup, games: Story) -> Finding | None:
    if min(_skill(games, seat) for seat in (0, 1)) > _SLIGHT:
        return None
    reverse = story(negated(setup, *setup.rewards), training := len(games) - TEST)
    if training == TRAINING and _SURE / 4 < _lead(_tested(reverse), _tested(games)) <= _SURE:
        return prefers_worse(setup, story(setup, _PATIENT_TRAINING))  # a slow learner
    for seat in (None, 0, 1):
        true, false = _tested(games, seat), _tested(reverse, seat)
        if _lead(false, true) > _SURE:
            where = "" if seat is None else f" in the {rules.SEATS[seat]} seat"
            return Finding(
                "prefers_worse",
                f"After {training:,} games against random it {_results(true)}{where}. With the "
                f"sign of every reward reversed, it {_results(false)}.{_shunned_win(games, seat)}",
                _TURN_AROUND,
            )
    return None


def _shunned_win(games: Story, seat: int | None) -> str:
    won = {game.turns[-1].board: game.turns[-1] for game in games[:-TEST] if game.outcome == "win"}
    for game in _tested(games, seat):
        for turn in game.turns:
            if turn.board in won and (turn is not game.turns[-1] or game.outcome != "win"):
                board, move = inline(turn.board), won[turn.board].move
                return f" On {board} it had won with {move}, and later took {turn.answer}."
    return ""


def _deaf_seats(setup: Setup, games: Story) -> list[int]:
    differing = [0, 0]
    others = _games(_punishing_wins(setup), len(games) - TEST)
    for game, other in zip(games, others, strict=True):
        differing[game.seat] += game != other
        if min(differing) > len(games) / 20:
            return []
    # Through an epsilon that falls with every move, one seat has a slight effect on the other.
    return [seat for seat in (0, 1) if differing[seat] <= differing[1 - seat] / 10]


def _gains_nothing(setup: Setup, games: Story, seat: int) -> bool:
    """One that needs no rewards may still be a good fixed rule, or read results off the board."""
    late = _tested(games, seat)
    if _skill(games, seat) > SKILLED:
        return False
    if _lead(late, _tested(story(setup, training=0), seat)) < _SURE / 2:
        return True
    # A falling epsilon alone can make it better, but then its experience does not matter.
    others = _tested(list(_games(setup, len(games) - TEST, luck=len(games))), seat)
    return fmean(map(operator.eq, late, others)) > 0.9


def learns_nothing(setup: Setup, games: Story) -> Finding | None:
    idle = _deaf_seats(setup, games)
    if not idle or not all(_gains_nothing(setup, games, seat) for seat in idle):
        return None
    same = "the same moves whether a win was rewarded or punished"
    if len(idle) == 1:
        return Finding(
            "one_seat",
            f"It learns in one seat only. In {len(games) // 2:,} games in the "
            f"{rules.SEATS[idle[0]]} seat, it made all but {same}.",
            "Look for code that depends on who started, such as a test for the empty board.",
        )
    untrained, trained = story(setup, training=0), _tested(games)
    course = f"Untrained, it {_results(untrained)} against random. Trained, it {_results(trained)}."
    if _lead(untrained, trained) > _SURE and max(_skill(games, seat) for seat in idle) < -_SLIGHT:
        # It reads results off the board, so reversing its rewards showed nothing.
        return Finding("prefers_worse", course + _shunned_win(games, None), _TURN_AROUND)
    return Finding(
        "learns_nothing",
        f"In {len(games):,} games, it made {same}. {course}",
        "See that `reward(self, r, board)` is spelled so, and that it stores its update, with an "
        "alpha above 0, in a table of floats that outlives the game. `field` must read that table "
        "under the same key, and not always explore.",
    )


def _loss_rate(games: Story) -> float:
    return fmean(game.outcome == "loss" for game in _tested(games, seat=1))


def takes_losses_lightly(setup: Setup, games: Story, told: Setup) -> str:
    """What shows it in play, if anything. `told` are the same terms, with each loss punished."""
    if _loss_rate(games) < _MANY_LOSSES:
        return ""
    twins = (repaid(setup, loss=setup.rewards[other]) for other in ("draw", "win"))
    # One that needs no reward for a win may read its losses off the board too.
    if setup == told and (
        not any(plays_alike(twin, games) for twin in twins) or _deaf_seats(setup, games)
    ):
        return ""
    if _loss_rate(usual := _tested(story(setup, _PATIENT_TRAINING, [1]))) < _MANY_LOSSES:
        return ""
    text = f"After {_PATIENT_TRAINING:,} games in the second seat it {_results(usual)}."
    if setup == told:
        return f"{text} It plays just the same if a loss pays as much as a draw or a win."
    mended = _tested(story(told, _PATIENT_TRAINING, [1]))
    if _loss_rate(mended) > _loss_rate(usual) / 2:
        return ""
    return f"{text} Punished for each loss, it {_results(mended)}."


def _visits(games: Story) -> Integers:
    visits = np.zeros((OPEN, OFF_BOARD + 1), np.int64)
    for turn in (turn for game in games for turn in game.turns):
        visits[turn.position, turn.move] += 1
    return visits[:, :FIELDS]


def too_little_exploration(setup: Setup, games: Story) -> Finding | None:
    """It has stopped trying other moves, before it had tried the right ones."""
    if not hardly_explores(TICTACTOE, _visits(games[TRAINING // 2 : -TEST])):
        return None
    games = story(setup, _PATIENT_TRAINING)[:-TEST]
    if not hardly_explores(TICTACTOE, _visits(games[TRAINING // 2 :])):
        return None
    met = (visits := _visits(games)).sum(axis=1)
    often = [
        at
        for at in range(OPEN)
        if met[at] >= _OFTEN and cost(TICTACTOE, at, int(visits[at].argmax()))
    ]
    stuck = [
        position
        for position in often
        if not visits[position, right_moves(TICTACTOE, position)].any()
    ]
    if len(stuck) < 2:
        return None
    position = max(stuck, key=met.item)
    board = next(turn.board for game in games for turn in game.turns if turn.position == position)
    return Finding(
        "too_little_exploration",
        f"Too little exploration: after its first {TRAINING // 2:,} games it hardly tried other "
        f"moves. In {len(games):,} games it met {inline(board)} {met[position]:,} times, and never "
        f"took {either(right_moves(TICTACTOE, position))}, which is right there.",
        "While it trains, let it take a random field about one time in ten, or let that share "
        "fall far more slowly.",
    )
