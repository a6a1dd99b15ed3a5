"""Asks a player as its script was seen to: each argument and variable gets what it had there."""

import copy
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, MethodType
from typing import Any

import numpy as np

from tttlab.bots.conventions import MOVE_FORMS, Marks
from tttlab.bots.scripts import roles
from tttlab.bots.scripts.asking import Asker, Call, Setting, parameters_of
from tttlab.bots.scripts.boards import Layout, Path, differing, paths, value_at
from tttlab.bots.scripts.evidence import Evidence, Turn, evidence_in
from tttlab.bots.scripts.roles import Role
from tttlab.bots.scripts.trials import SLOW, SOME, Trial
from tttlab.bots.scripts.watch import Record, Seen, Watched
from tttlab.game.rules import EMPTY, MARKS, turn
from tttlab.game.tictactoe import POSITION
from tttlab.usercode.reach import MISSING, Variable, variable
from tttlab.usercode.time_limit import FAILURES

_SURE = 12  # moves that were seen to be placed, after which a taken field is the bot's own fault
_LEARNT = (float, dict, np.ndarray)  # what changes as a bot learns, and is taken as it is now
_CHANGING_ROLES = [
    roles.FREE_COUNT,
    roles.MASK,
    *(roles.count_of_marks(offset, per) for per in (1, 2) for offset in (0, 1, -1)),
    *(roles.free_as(form, kind) for form in MOVE_FORMS for kind in (list, tuple, set, np.array)),
    roles.free_as("row-column", lambda free: [list(pair) for pair in free]),
]


class _Unexplained(Exception):
    """A player takes, or decides on, something that a board does not tell."""


@dataclass(eq=False)
class Observed:
    """A function that its script was seen to play with."""

    watched: Watched
    name: str
    records: list[Record]
    trials: dict[int, Trial] = field(default_factory=dict)  # by seat
    why_not: str = ""  # it cannot be asked
    is_overruled: bool = False  # the script does not always place what it names

    @property
    def code(self) -> CodeType:
        return self.watched.function.__code__

    @property
    def turn_callers(self) -> list[CodeType]:
        """The functions that call it about once a turn, and not for a whole game at a time."""
        calls = [record.within for record in self.records[:_SURE]]
        counts = Counter(code for code, _ in {each for within in calls for each in within.items()})
        return [code for code, count in counts.items() if count > 0.6 * len(calls)]

    @property
    def sees_marks(self) -> bool:
        return any(trial.sees_marks for trial in self.trials.values())

    @property
    def is_blind(self) -> bool:
        """Whether it heeds neither the marks nor a table, as a random partner does."""
        return not self.sees_marks and not any(t.looks_into_table for t in self.trials.values())

    @property
    def own_marks(self) -> dict[int, Any]:
        return {seat: trial.asker.layout.marks.own for seat, trial in self.trials.items()}

    @property
    def call(self) -> Call:
        return next(iter(self.trials.values())).asker.call


def _gives(role: Role, turn: Turn, seen: Seen) -> bool:
    value = role.value(turn.question)
    if isinstance(value, np.ndarray):
        return isinstance(seen.value, np.ndarray) and np.array_equal(value, seen.value)
    with suppress(ValueError):  # it holds arrays
        return type(value) is type(seen.value) and bool(value == seen.value)
    return False


def _board_role(turns: list[Turn], seen: list[Seen]) -> Role | None:
    """For a board that shows the same positions, perhaps in marks of its own."""
    main, shown = turns[-1].question.layout, defaultdict(set)
    for each, board in zip(turns, seen, strict=True):
        mover = MARKS[turn(each.question.board) % 2]
        for sign, cell in zip(each.question.board, board.cells, strict=True):
            shown[{mover: 0, EMPTY: 2}.get(sign, 1)].add(cell)  # by its place in Marks
    marks = [shown[n].pop() if len(shown[n]) == 1 else mark for n, mark in enumerate(main.marks)]
    layout = Layout(seen[-1].form, Marks(*marks), seen[-1].value)
    for each, board in zip(turns, seen, strict=True):
        if differing(board.cells, layout.marks.cells(each.question.board)):
            return None
    return roles.BOARD if layout[:2] == main[:2] else roles.board_as(layout)


def _is_constant(turns: list[Turn], path: Path) -> bool:
    return len({each.record.before[path].key for each in turns}) == 1


def _role(turns: list[Turn], path: Path) -> Role | None:
    """What gives the values that were seen there, if they follow from the position."""
    seen = [each.record.before[path] for each in turns]
    if all(each.cells for each in seen) and (role := _board_role(turns, seen)):
        return role
    for role in [roles.OWN, roles.OTHER, *([] if _is_constant(turns, path) else _CHANGING_ROLES)]:
        if all(_gives(role, *each) for each in zip(turns, seen, strict=True)):
            return role
    return None


def _arguments(watched: Watched, turns: list[Turn]) -> roles.Arguments:
    last, latest, arguments = turns[-1].record, watched.latest_arguments(), []
    for parameter in parameters_of(watched.function):
        name, path = parameter.name, (parameter.name,)
        if name not in last.arguments:
            continue
        seen, role = last.before[path], _role(turns, path)
        if role is None and (_is_constant(turns, path) or not seen.is_small):
            is_plain = np.isscalar(seen.value) or seen.value is None
            role = roles.given(last.arguments[name], None if is_plain else name)
        elif role is None and isinstance(seen.value, _LEARNT) and not seen.cells:
            role = roles.given(latest.get(name, seen.value), name)
        if role is None or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise _Unexplained(name)
        arguments.append((parameter, role))
    return tuple(arguments)


def _as_it_was(seen: Seen) -> Role:
    return Role("", lambda _: copy.copy(seen.value))


def _require_no_memory(trial: Trial, turns: list[Turn], path: Path, held: Variable) -> None:
    """It must move alike with the value that a variable had then, and with the one it has now."""
    call = trial.asker.call
    for each in [each for each in turns if turn(each.question.board) > 1][:12]:
        moves = set()
        for value in (held.value, each.record.before[path].value):
            call.take_turn()
            call.state.restore_quickly()
            call.generators.seed(0)
            held.set(copy.copy(value))
            try:
                reply = trial.asker.ask(POSITION[each.question.board], 10 * SLOW)
                moves.add(trial.decoder.move(reply))
            except FAILURES:
                moves.add(-1)
        if len(moves) > 1:
            raise _Unexplained(path[-1])


def _trial(
    found: Observed, evidence: Evidence, seat: int, setting: Setting, *, is_played: bool
) -> Trial | None:
    function, turns = found.watched.function, evidence.turns
    if not is_played:
        # The last place to call it counts, as showing what was learnt comes after learning it.
        callers = {each.record.caller: None for each in turns if turn(each.question.board)}
        turns = [each for each in turns if each.record.caller == next(reversed(callers))]
    last = turns[-1].record
    turns = [each for each in turns if each.record.arguments.keys() == last.arguments.keys()]
    arguments = _arguments(found.watched, turns)
    if last.owner is None:
        call = Call(found.name, function, arguments, setting)
    else:
        call = Call(found.name, MethodType(function, last.owner), arguments[1:], setting)

    supplied, changing, roots = [], {}, function.__globals__ | last.arguments
    for path, seen in last.before.items():
        is_argument = len(path) == 1 and path[0] in last.arguments
        is_read = all(name in call.reach.reads or name in last.arguments for name in path)
        is_there = value_at(roots, path) is not MISSING
        if is_argument or not (is_read and is_there and seen.is_small):
            continue
        if not all(path in each.record.before for each in turns):
            continue
        held = variable(value_at(roots, path[:-1]) if path[1:] else function.__globals__, path[-1])
        is_own = last.owner is not None and (held.holder is last.owner or not path[1:])
        is_of_game = is_played or (path[:-1] == evidence.path[:-1] and not is_own)
        if role := _role(turns, path):
            supplied.append((held, role))
        elif not _is_constant(turns, path):
            changing[path] = held
        elif is_of_game and repr(held.value) != seen.key:  # the end of the game has changed it
            supplied.append((held, _as_it_was(seen)))

    pins, asker = setting.pins, Asker(call, turns[-1].question.layout, supplied)
    decoders = [each for each in evidence.decoders if pins.moves in (None, each.form)]
    trial = Trial(asker, seat, decoders, is_sure=evidence.placed >= _SURE)
    is_shown = any(role is roles.BOARD for _, role in (*call.arguments, *supplied))
    if not is_shown or not trial.survives(SOME):
        return None
    for path, held in changing.items():
        if not isinstance(held.value, _LEARNT):
            _require_no_memory(trial, turns, path, held)
    return trial


def _read(found: Observed, seat: int, setting: Setting, *, is_played: bool) -> None:
    pins = setting.pins
    for evidence in evidence_in(found.records, seat)[:4]:
        form, marks, _ = evidence.turns[-1].question.layout
        if not pins.allow(marks, seat) or pins.board not in (None, form):
            continue
        try:
            trial = _trial(found, evidence, seat, setting, is_played=is_played)
        except _Unexplained as error:
            found.why_not = f"{found.name} depends on {error}, which a board does not tell"
            continue
        if trial:
            found.trials[seat] = trial
            found.is_overruled |= bool(evidence.missed)
            return
        found.why_not = found.why_not or f"no way was found to ask {found.name} as its script does"


def _by_owner(watched: Watched, setting: Setting) -> list[Observed]:
    """For a method, one for each of its objects that the script still holds."""
    names: dict[int, str] = {}
    for path, value in paths(setting.variables):
        if path[0] != "self":
            names.setdefault(id(value), ".".join(path))
    records = defaultdict(list)
    for record in watched.records:
        if record.owner is not None and id(record.owner) in names:
            records[f"{names[id(record.owner)]}.{watched.function.__name__}"].append(record)
    # An object that is made anew for each game has too few to go by.
    held = [Observed(watched, name, own) for name, own in records.items() if len(own) > 9]
    return held or [Observed(watched, watched.function.__qualname__, watched.records)]


def observed_players(
    watched: list[Watched], setting: Setting, *, is_played: bool
) -> list[Observed]:
    """Those that were seen to move, each read if it can be.

    If the program `is_played`, all the calls were made in games against a person.
    """
    found = []
    for each in watched:
        whole = [Observed(each, each.function.__qualname__, each.records)]
        for one in whole if is_played else _by_owner(each, setting):
            for seat in (0, 1) if len(one.records) > 1 else ():
                _read(one, seat, setting, is_played=is_played)
            if one.trials or one.why_not:
                found.append(one)
    return found
