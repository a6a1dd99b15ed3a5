"""Probes of how a class takes its board and gives its move."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean

from tttlab.course.probes.instance import AFTER_MOVE, COPIES, GameLog, Setup, Turn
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
    plays_alike,
    skill,
    summary,
    train,
    turns_of,
)
from tttlab.course.protocol import BLANK
from tttlab.course.tictactoe import OFF_BOARD, SIDE
from tttlab.exact.faults import Finding, inline
from tttlab.game import rules
from tttlab.game.tables import SEATS

_ENOUGH_BOARDS = 20


def _first_difference(one: Games, other: Games) -> tuple[Turn, Turn]:
    pairs = zip(turns_of(one), turns_of(other), strict=False)
    return next((a, b) for a, b in pairs if a.move != b.move)


def _moves(game: GameLog) -> list[int]:
    return [turn.move for turn in game.turns]


def _free(board: str) -> list[int]:
    return [field for field, mark in enumerate(board) if mark == BLANK]


# What else a number may mean, and the fix.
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


def move_format(games: Games) -> Finding | None:
    turns = turns_of(games)
    invalid = [turn for turn in turns if turn.move not in _free(turn.board)]
    rule = "`field` must return one number from 0 to 8, counted row by row."

    def found(turn: Turn, fault: str, fix: str) -> Finding:
        evidence = f"On {inline(turn.board)} it answered {turn.answer}. {fault}"
        return Finding("move_format", evidence, f"{rule} {fix}".rstrip())

    no_fields = [turn for turn in turns if turn.move == OFF_BOARD or _is_fraction(turn.answer)]
    are_numbers = all(turn.answer == "9" for turn in no_fields)
    if are_numbers and len({turn.board for turn in invalid}) >= _ENOUGH_BOARDS:
        for name, (meaning, fix) in _NUMBERINGS.items():
            varied = len({turn.move for turn in invalid}) > 2
            if varied and all(meaning(turn) in _free(turn.board) for turn in invalid):
                fault = f"All {len(invalid):,} of its invalid moves are free fields if {name}."
                return found(invalid[0], fault, fix)
    if not no_fields:
        return None
    fix = ""
    if are_numbers:
        never_0 = all(turn.move for turn in turns)
        fix = "Subtract 1." if never_0 else "Note that random.randint(0, 9) can give 9."
    elif no_fields[0].answer[0] in "([":
        fix = "For a row and a column, return 3 * row + column."
    return found(no_fields[0], f"{len(no_fields):,} of {len(turns):,} answers name no field.", fix)


def _is_fraction(answer: str) -> bool:
    """`int` makes a field of 0.73, but it is surely a move's value."""
    try:
        return not float(answer).is_integer()
    except ValueError:
        return False


def keeps_live_board(setup: Setup, games: Games) -> tuple[Finding, Setup] | None:
    """Also the terms on which it does better. A class may keep the list on purpose."""
    if plays_alike(replace(setup, lists=COPIES), games):
        return None
    training = len(games) - TEST
    for lists, when in ((COPIES, "in each call"), (AFTER_MOVE, "for each of its turns")):
        better = in_test(train(fixed := replace(setup, lists=lists), training))
        if lead(better, in_test(games)) > SURE:
            first = next((game for game in games if len(game.turns) > 1), games[0])
            return Finding(
                "keeps_live_board",
                f"It keeps the list that it is given, which changes: "
                f"{inline(first.turns[0].board)} had become {inline(first.end)} when its game "
                f"ended. After {training:,} games it {summary(in_test(games))}. Given a new list "
                f"{when}, it {summary(better)}.",
                "To remember a position, keep a copy: tuple(board) or ''.join(board).",
            ), fixed
    return None


def assumes_x_starts(
    setup: Setup, trainings: Sequence[int] = (TRAINING, LONG_TRAINING)
) -> Finding | None:
    seat = 1 - rules.MARKS.index(setup.symbol)  # the one in which O starts
    other = replace(setup, symbol=rules.MARKS[seat])
    pairs = zip(each_game(setup, seats=[seat]), each_game(other, seats=[seat]), strict=True)
    if all(_moves(one) == _moves(two) for one, two in islice(pairs, TEST)):
        return None
    # Marks can also decide ties, which gives a learner a small lead that does not last.
    for training in trainings:
        usual, x_first = (train(each, training, [seat])[-2 * TEST :] for each in (setup, other))
        gap = fmean(a.score - b.score for a, b in zip(x_first, usual, strict=True))
        if lead(x_first, usual) < SURE or gap < SLIGHT / 2:
            return None
    if skill(x_first, seat) < SKILLED:  # the marks only choose between two blind orders of fields
        return None
    lost = [pair for pair in zip(usual, x_first, strict=True) if pair[0].score < pair[1].score]
    seen, swapped = _first_difference(*map(list, zip(*lost, strict=True)))
    return Finding(
        "assumes_x_starts",
        f"It keeps its symbol {setup.symbol} in either seat, so in the {SEATS[seat]} seat O "
        f"starts. There it {summary(usual)}. With the marks swapped, so that X "
        f"starts, it {summary(x_first)}. It answered {seen.answer} on "
        f"{inline(seen.board)}, but {swapped.answer} on {inline(swapped.board)}.",
        "Take its own mark from the symbol that the constructor is given, and not from a count of "
        "the marks on the board.",
    )
