"""Grades a player that no call has shown, once the search has left one reading of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from tttlab.bots.conventions import Marks, mark_name
from tttlab.bots.reading import Bot, Unreadable, described, flags
from tttlab.bots.scripts.choosing import NoPlayer
from tttlab.bots.scripts.grading import Grade, HasMemory, is_untrained, reading_of
from tttlab.bots.scripts.searching.candidates import Builder, Candidate
from tttlab.bots.scripts.searching.real_player import searched_player
from tttlab.bots.scripts.searching.search import Search, is_usual
from tttlab.bots.scripts.sweep import Sweep
from tttlab.bots.scripts.trials import Trial
from tttlab.exact.outcomes import chances
from tttlab.game.rules import SEATS, TICTACTOE
from tttlab.usercode import PlayerError

_MOST_RIVALS = 4
_UNSOUND = 0.9
_COURSE: dict[str, Any] = {"board": "list", "marks": "X,O,space", "plays": "X,O", "moves": "0-8"}


def _flags(trial: Trial) -> str:
    return flags(reading_of({trial.seat: trial}, []))


def _sweeps(rivals: list[Trial], search: Search) -> list[Sweep]:
    """That of the first reading, and for a learner those of the others that change its grade."""
    seat, sweeps = rivals[0].seat, [Sweep(trial) for trial in rivals[:_MOST_RIVALS]]
    wins = [chances(TICTACTOE, each.policy, None, seat)["win"] for each in sweeps]
    others = [each for each, win in zip(sweeps, wins, strict=True) if not np.isclose(win, wins[0])]
    pairs = {frozenset(each.trial.asker.layout.marks) for each in (sweeps[0], *others)}
    if others and not (search.is_learner and is_usual(rivals[0]) and len(pairs) == 1):
        options = (
            f"\n  {trial.asker.call} {_flags(trial)}: {win:.1%} wins"
            for trial, win in zip(rivals, wins, strict=False)
        )
        raise Unreadable(
            f"it can be read in several ways in the {SEATS[seat]} seat. Add the flags of the "
            f"right one, and --set NAME=VALUE for an argument:{''.join(options)}"
        )
    return [sweeps[0], *others]


def _require_sound(search: Search, builder: Builder, trials: list[Trial]) -> None:
    """Refuse a reading that fits the rules, but cannot be how the bot really plays."""
    seeing = [each for each in trials if each.sees_marks] or trials
    pins, trial, name = builder.setting.pins, seeing[0], search.candidate.name
    call, (form, (own, other, empty), _) = trial.asker.call, trial.asker.layout
    supplied = {variable.name for variable, _ in trial.asker.variables} | call.tables.keys()
    if state := builder.hints.game_state(call.reach) - supplied - pins.set.keys():
        raise Unreadable(
            f"{name} decides on {', '.join(sorted(state))}, which the script changes as a game "
            "goes on, and which tttlab cannot work out from a board"
        )
    if pins.marks is not None:
        return
    tables, why = " and ".join(call.tables), ""
    if is_untrained(trials):
        why = f"{name} is untrained: {tables} is as good as empty. Have the script train or load it"
        why += ". To grade it as it is"
    elif search.should_see_marks and not search.sees_marks:
        why = f"no way was found in which {name} heeds the marks, as its code seems to"
        why += ". Only if it really ignores them"
    if why:
        in_all_seats = flags(reading_of({each.seat: each for each in trials}, []))
        raise NoPlayer(f"{why}, add {in_all_seats}")
    if search.sees_marks and (better := search.with_better_mark(trial)):
        raise Unreadable(
            f"no call shows the marks of {name}. Add the flags with the right ones:\n"
            f"  {_flags(better)}, with which it plays clearly better\n  {_flags(trial)}",
            needs_glue=False,
        )
    is_misfiled = all(search.placed_mark(t) == t.asker.layout.marks.other for t in seeing)
    if search.is_learner and is_misfiled and not pins.plays:
        marks = dict.fromkeys((0, 1), Marks(other, own, empty))
        raise Unreadable(
            f"the script has {name} play {mark_name(other)}, but it seems to know only positions "
            f"in which {mark_name(own)} is to move. It may store its values under the wrong "
            "boards. To grade it as it is, add "
            + flags(described("", form, marks, [trial.decoder.form], []))
        )


def _require_mostly_valid(sweep: Sweep) -> None:
    """Only the rules speak for a reading that was searched for, so it must keep to them."""
    if chances(TICTACTOE, sweep.policy, None, sweep.trial.seat)["invalid"] > 1 / 2:
        raise Unreadable(
            "in the best reading found, most of its games end in an invalid move. If that reading "
            f"is right, add {_flags(sweep.trial)}"
        )


def _why_left_out(search: Search, rivals: dict[int, list[Trial]], seat: int) -> str | None:
    here, there = rivals[seat][0], rivals.get(1 - seat, rivals[seat])[0]
    if search.sees_marks and not here.sees_marks:
        return "it seems to know no position there."
    # Late in a game the seat makes no odds to a search, unless it takes one mark to start.
    belongs_there = here.asker.layout.marks == there.asker.layout.marks and is_usual(there)
    if belongs_there and there.soundness == 1 and here.soundness < _UNSOUND:
        return f"it seems to count on having the other one. To grade it, add --seats {SEATS[seat]}."
    return None


def _graded(search: Search, builder: Builder) -> Bot:
    setting, rivals, grade = builder.setting, search.rivals(), Grade()
    pins, errors, others = setting.pins, [], []
    if is_guessed := not setting.is_live and not pins.are_whole:
        _require_sound(search, builder, [each[0] for each in rivals.values()])
    for seat in pins.wanted_seats:
        why = None if seat in rivals else "in no reading does it keep to the rules there."
        if not why and not setting.is_live and pins.marks is None:
            why = _why_left_out(search, rivals, seat)
        if why:
            grade.notes.append(f"The {SEATS[seat]} seat is left out: {why}")
            continue
        if setting.is_live and rivals[seat][1:]:  # too young a learner must not end its training
            del rivals[seat][1:]
            (taken,) = rivals[seat]
            if not (isinstance(taken.asker.layout.marks.own, str) and is_usual(taken)):
                grade.notes.append(f"Several readings fit. It is read with {_flags(taken)}.")
        try:
            first, *rest = _sweeps(rivals[seat], search)
            if is_guessed:
                _require_mostly_valid(first)
            grade.add(first)
            others += rest
        except HasMemory:
            raise
        except (PlayerError, Unreadable) as error:
            errors.append(error)
            grade.notes.append(f"The {SEATS[seat]} seat is left out: {error}")
    if not grade.sweeps:
        raise errors[0]
    if any(each.trial.faults for each in grade.sweeps.values()) and not pins.are_whole:
        grade.notes.append("It makes invalid moves in the best reading found. Check that one.")
    name = search.candidate.name
    if search.candidate.is_for_course:
        name = name.removesuffix(".field")
    alternatives = [
        Grade(grade.sweeps | {each.trial.seat: each}).bot("inferred", pins.wanted_seats)
        for each in others
    ]
    bot = grade.bot("declared" if pins.are_whole else "inferred", pins.wanted_seats)
    return replace(bot, name=name, alternatives=(*bot.alternatives, *alternatives))


def search_and_grade(candidates: list[Candidate], builder: Builder, *, is_named: bool) -> Bot:
    """A class for the course is asked by its protocol, unless flags say otherwise."""
    setting, pins = builder.setting, builder.setting.pins
    for_course = [each for each in candidates if each.is_for_course]
    bases = {base for each in for_course for base in getattr(each.owner, "__mro__", ())[1:]}
    for_course = [each for each in for_course if not any(each.owner is base for base in bases)]
    if for_course and not pins.say_how:
        setting.pins = replace(pins, **_COURSE)
        try:
            return _graded(searched_player(for_course, builder, is_named=True), builder)
        except NoPlayer:
            if for_course[1:]:
                raise
        finally:
            setting.pins = pins
    return _graded(searched_player(candidates, builder, is_named=is_named), builder)
