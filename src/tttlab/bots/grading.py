"""From the readings that fit a player to one for each seat, and to its policy."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tttlab.bots import evidence, roles
from tttlab.bots.conventions import Marks, mark_name
from tttlab.bots.finding import NoPlayer, NotYetTrained, find_player
from tttlab.bots.players import Player, Setting
from tttlab.bots.reading import Bot, Unreadable, described, flags, whole_agent
from tttlab.bots.rivals import counts_on_other_seat, is_usual, rivals_by_seat, scripts_mark
from tttlab.bots.search import Search, looks_ahead
from tttlab.bots.sweep import Sweep, sweep
from tttlab.bots.trials import Trial
from tttlab.errors import InputError, suggest
from tttlab.exact.outcomes import chances
from tttlab.game.rules import MARKS, SEATS, TICTACTOE
from tttlab.game.tictactoe import RANDOM_POLICY
from tttlab.usercode import PlayerError

_MOST_RIVALS = 4
_COURSE: dict[str, Any] = {"board": "list", "marks": "X,O,space", "plays": "X,O", "moves": "0-8"}


def _reading(trials: dict[int, Trial], notes: list[str]) -> dict[str, Any]:
    asker = trials[min(trials)].asker
    marks = {seat: trial.asker.marks for seat, trial in trials.items()}
    moves = [trial.decoder[0] for trial in trials.values()]
    return described(str(asker.call), asker.form, marks, moves, notes)


def _swept(rivals: list[Trial], is_live: bool, notes: list[str]) -> Sweep:
    """The reading that it settles on is left first among the `rivals`."""
    seat, first = rivals[0].seat, rivals[0].asker
    if is_live and is_usual(rivals[0]) and len(rivals) > 1:
        is_lettered = mark_name(first.marks.own).upper() in MARKS
        has_dict = any(isinstance(each.value, dict) for each in first.call.tables)
        if has_dict and not is_lettered:  # too young a table must not end the training
            notes.append(f"The first reading is taken: {flags(_reading({seat: rivals[0]}, []))}.")
        rivals = rivals[:1] if is_lettered or has_dict else rivals
    sweeps = [sweep(trial.asker, trial.decoder, seat) for trial in rivals[:_MOST_RIVALS]]
    results = [chances(TICTACTOE, each.policy, RANDOM_POLICY, seat) for each in sweeps]
    if all(np.allclose([*each.values()], [*results[0].values()]) for each in results):
        return sweeps[0]
    leader = evidence.clear_leader([evidence.gain(each.policy, seat) for each in sweeps])
    if first.call.is_trained and leader is not None:
        rivals.insert(0, rivals.pop(leader))
        return sweeps[leader]
    options = [
        f"\n  {trial.asker.call} {flags(_reading({seat: trial}, []))}: {each['win']:.1%} wins"
        for trial, each in zip(rivals, results, strict=False)
    ]
    raise Unreadable(
        f"it can be read in several ways in the {SEATS[seat]} seat, and plays about as well in "
        f"each. Add the flags of the right one, and --set NAME=VALUE for an argument:"
        + "".join(options)
    )


def _notes(trial: Trial, is_chancy: bool) -> Iterator[str]:
    for name, value in trial.asker.call.settings():
        explores = is_chancy and isinstance(value, int | float) and 0 < value <= 1
        if explores and roles.is_exploration_rate(name):
            off = f"--set {name}={False if isinstance(value, bool) else 0}"
            yield f"It is still exploring: {name} is {value}. Turn that off with {off}."
        elif roles.LEVEL.search(name.lower()):
            yield f"It plays with {name} = {value!r}. Change that with --set {name}=VALUE."


def _require_sound(search: Search, trial: Trial, is_live: bool) -> None:
    call, name, pins = trial.asker.call, search.player.name, search.setting.pins
    known = call.settable()
    for unknown in pins.set.keys() - known:
        raise InputError(f"{name} has no variable or argument {unknown}.{suggest(unknown, known)}")
    is_empty = bool(call.tables) and not call.is_trained and not search.player.is_for_course
    if pins.marks is not None and is_empty and search.setting.may_yet_train:
        raise NotYetTrained(f"{name} is untrained")
    clues = search.setting.clues
    learns = bool(call.tables) and clues.has_step_size and not search.player.is_for_course
    if (learns or (clues.trains and not search.sees_marks)) and search.setting.has_main_to_run:
        raise NotYetTrained(f"{name} may be untrained")  # a table can start with any values
    if is_live or pins.are_whole:
        return
    supplied = {variable.name for variable, _ in trial.asker.variables}
    state = clues.game_state(call.reach) | (call.idle_boards & clues.written_elsewhere(call.reach))
    if state := state - supplied:
        raise Unreadable(
            f"{name} decides on {', '.join(sorted(state))}, which the script changes as a game "
            "goes on, and which tttlab cannot work out from a board"
        )
    as_it_is = f"To grade it as it is, add {flags(_reading({trial.seat: trial}, []))}"
    # An empty dict in a bot that plays by the marks and never explores is a memo.
    explores = any(map(roles.is_exploration_rate, known))
    if pins.marks is not None:
        return
    is_unused = not call.is_trained or not any(fits[0].uses_table for fits in search.fits.values())
    if call.tables and (not search.sees_marks or (explores and is_unused)):
        tables = " and ".join(each.name for each in call.tables)
        how = "makes no difference to its moves" if call.is_trained else "is as good as empty"
        raise NoPlayer(
            f"{name} seems untrained: {tables} {how}. Have the script train or load it. {as_it_is}"
        )
    if not search.sees_marks and looks_ahead(call):
        raise NoPlayer(
            f"no way was found in which {name} heeds the marks, as its code seems to. {as_it_is}"
        )


def _require_scripts_mark(search: Search, graded: dict[int, Trial]) -> None:
    """A learner that files its values under the wrong boards knows only the other mark's turns."""
    trial, pins = graded[min(graded)], search.setting.pins
    if pins.marks or pins.plays or trial.asker.call.is_told_mark or not trial.asker.call.is_trained:
        return
    if all(scripts_mark(search, each) == each.asker.marks.other for each in graded.values()):
        own, other, empty = trial.asker.marks
        marks = dict.fromkeys((0, 1), Marks(other, own, empty))
        as_it_is = flags(described("", trial.asker.form, marks, [trial.decoder[0]], []))
        raise Unreadable(
            f"the script has {search.player.name} play {mark_name(other)}, but it seems to know "
            f"only positions in which {mark_name(own)} is to move. It may store its values under "
            f"the wrong boards. To grade it as it is, add {as_it_is}"
        )


def _grade(search: Search, is_live: bool) -> Bot:
    rivals = rivals_by_seat(search)
    notes: list[str] = []
    for trials in rivals.values():
        _require_sound(search, trials[0], is_live)
    sweeps, errors = {}, []
    takes_as_it_is = is_live or search.setting.pins.marks is not None
    for seat in search.setting.pins.wanted_seats:
        left_out = f"The {SEATS[seat]} seat is left out:"
        if seat not in rivals:
            notes.append(f"{left_out} in no reading does it keep to the rules there.")
        elif search.sees_marks and not (rivals[seat][0].sees_marks or takes_as_it_is):
            notes.append(f"{left_out} it seems to know no position there.")
        elif not takes_as_it_is and counts_on_other_seat(rivals, seat):
            to_grade = f"To grade it, add --seats {SEATS[seat]}."
            notes.append(f"{left_out} it seems to count on having the other one. {to_grade}")
        else:
            try:
                sweeps[seat] = _swept(rivals[seat], is_live, notes)
            except (PlayerError, Unreadable) as error:
                errors.append(error)
                notes.append(f"{left_out} {error}")
    if not sweeps:
        raise errors[0]

    best = {seat: rivals[seat][0] for seat in sweeps}
    _require_scripts_mark(search, best)
    samples = min((each.samples for each in sweeps.values() if each.samples), default=None)
    notes += _notes(best[min(best)], samples is not None)
    if any(trial.faults for trial in best.values()) and not search.setting.pins.are_whole:
        notes.append("It makes invalid moves in the best reading found. Check that it is right.")
    known = np.any([each.known for each in sweeps.values()], axis=0)
    policy = np.sum([each.policy for each in sweeps.values()], axis=0)
    agent = whole_agent(policy, known, estimated=samples is not None)
    reading = _reading(best, notes) | {"samples": samples}
    name = search.player.name.removesuffix(".field" * search.player.is_for_course)
    return Bot(agent, known, list(sweeps), reading, name)


def grade(players: list[Player], setting: Setting, *, is_live: bool = False) -> Bot:
    """A bot that `is_live` is in the caller's own hands, and may be only partly trained."""
    players = [player for player in players if not player.asks_person] or players
    pins, for_course = setting.pins, [player for player in players if player.is_for_course]
    if for_course and not any((pins.board, pins.marks, pins.plays, pins.moves)):
        by_protocol = replace(setting, pins=replace(pins, **_COURSE))
        with suppress(NoPlayer), ExitStack() as undo:
            return _grade(find_player(for_course, by_protocol, undo), is_live)
    with ExitStack() as undo:
        return _grade(find_player(players, setting, undo), is_live)
