"""Grade an agent exactly, prove it unbeatable or beat it, and show its costliest mistakes."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from tttlab import checks
from tttlab.commands import folders, grade_sheet
from tttlab.commands.boards import proof_name
from tttlab.commands.diagnosis import print_diagnosis
from tttlab.commands.main import DONE, FAILURE
from tttlab.commands.targets import SHARED_TIMEOUT, add_target_arguments, load_target, resolving
from tttlab.commands.terminal import Parser, say, warn
from tttlab.errors import InputError
from tttlab.files import written
from tttlab.findings import diagnose
from tttlab.findings.results import Diagnosis
from tttlab.findings.standings import standings
from tttlab.game.tables import SEATS
from tttlab.players import Target, program, resolve
from tttlab.players.course_class import trained
from tttlab.players.resolver import TIMEOUT

_NOT_TRAINED = "--train has no effect: it is for a .py file's class with field and reward."


def _options(arguments: list[str]) -> argparse.Namespace:
    parser = Parser("check", f"{__doc__} Several targets, or a folder of files, give a row each.")
    add_target_arguments(parser, nargs="+")
    add = parser.add_argument
    add("--against", metavar="TARGET", help="add its exact results against this")
    add("--json", action="store_true", help="print the same for a script")
    add("--out", type=Path, metavar="FILE.csv", help="write a row for each target")
    add("--feedback", type=Path, metavar="DIR", help="write a text file for each target")
    add("--tournament", action="store_true", help="rank the targets by all their meetings")
    add("--train", type=int, metavar="GAMES", help="first train each class in the course's form")
    add(
        "--require-unbeatable",
        action="store_true",
        help="exit with 1 unless no opponent can hold it below the game's value, in either seat",
    )
    options = parser.parse_intermixed_args(arguments)
    if options.train is not None:
        checks.whole("--train", options.train, 1, checks.MAX_EPISODES)
    return options


class _Grader:
    def __init__(self, options: argparse.Namespace, how: dict[str, Any]) -> None:
        self.targets: dict[str, Target] = {}  # those that it has graded
        self._games, self._how, self._against = options.train, how, None
        if (name := options.against) is not None:
            # The flags of a convention are not the opponent's, but it may need --exec.
            command = how["command"] if Path(name).suffix.lower() in program.SUFFIXES else None
            shared = {key: how[key] for key in ("game", "uri", "timeout")}
            self._against = load_target(name, command=command, **shared)

    def _diagnosis(self, name: str, target: Target) -> Diagnosis:
        against, timeout = self._against, self._how["timeout"]
        if self._games:
            target = trained(target, self._games, self._how["convention"].set, timeout)
        if against and not any(1 - seat in against.seats for seat in target.seats):
            seat = SEATS[target.seats[0]]
            raise InputError(f"{target.title} and {against.title} both cover only the {seat} seat.")
        self.targets[name] = target
        return diagnose(target, against, timeout=timeout)

    def alone(self, name: str) -> Diagnosis:
        target = load_target(name, says_reading=False, **self._how)
        diagnosis = self._diagnosis(name, target)
        if self._games and self.targets[name] is target:
            warn(_NOT_TRAINED)
        return diagnosis

    def among_others(self, name: str) -> Diagnosis:
        """Of --set, it takes the names that it has."""
        try:
            found = self._diagnosis(name, resolve(name, **self._how))
        except InputError as error:
            return Diagnosis(name, self._how["game"], error=str(error))
        notes = list(found.notes)
        if found.reading and found.reading.unset:
            notes.append(f"It has no {' and no '.join(found.reading.unset)} to --set.")
        if found.reading and found.reading.untrained and self._games:
            notes.append(_NOT_TRAINED)
        return replace(found, notes=tuple(notes))


def _check_many(names: list[str], grader: _Grader) -> dict[str, Diagnosis]:
    """A file that is no bot gets no row if a graded one uses it."""
    results = grade_sheet.grade_all(names, grader.among_others)
    helpers = folders.helpers(grader.targets)
    return {
        name: result
        for name, result in zip(names, results, strict=True)
        if not (result.error and Path(name).resolve() in helpers)
    }


def _add_standings(results: dict[str, Diagnosis], targets: dict[str, Target]) -> None:
    names = [name for name, result in results.items() if not result.error]
    if len(names) < 2:
        warn("There is no tournament: it needs two graded targets.")
        return
    for name, standing in zip(names, standings([targets[name] for name in names]), strict=True):
        results[name] = replace(results[name], standing=standing)


def _verdict(results: list[Diagnosis], wanted_seats: list[int], proof: str) -> int:
    code = DONE
    for result in results:
        whose = f"{result.target}: " if len(results) > 1 else ""
        grades = {SEATS[seat]: result.seats[seat] for seat in wanted_seats}
        unproven = [name for name, each in grades.items() if not (each and each.proofs.optimal)]
        if unproven:
            where = "" if result.error else f" in the {' or the '.join(unproven)} seat"
            is_left_out = not result.error and None in grades.values()
            advice = " To ask for one seat only, use --seats." if is_left_out else ""
            say(f"{whose}Not proven {proof}{where}.{advice}")
            code = FAILURE
        else:
            where = f" in the {next(iter(grades))} seat" if len(grades) == 1 else ""
            say(f"{whose}Proven {proof}{where}.")
    return code


def run(arguments: list[str]) -> int:
    options = _options(arguments)
    names = folders.expanded(
        options.target, options.out, options.feedback, programs_only=options.exec is not None
    )
    is_one = names == options.target and len(names) == 1
    how = resolving(options, [*names, options.against or ""], TIMEOUT if is_one else SHARED_TIMEOUT)
    grader, proof = _Grader(options, how), proof_name(how["game"])
    by_name = {names[0]: grader.alone(names[0])} if is_one else _check_many(names, grader)
    if options.tournament:
        _add_standings(by_name, grader.targets)

    results = list(by_name.values())
    if options.json:
        objects = [result.as_json() for result in results]
        print(json.dumps(objects[0] if is_one else objects))
    elif is_one:
        print_diagnosis(results[0])
    else:
        grade_sheet.print_rows(results, proof)
    if options.out:
        with written(options.out) as draft:
            grade_sheet.write_rows(results, draft)
        say(f"Wrote {options.out}.")
    if options.feedback:
        grade_sheet.write_feedback(by_name, options.feedback)
        say(f"Wrote a file for each target into {options.feedback}.")
    if options.require_unbeatable:
        return _verdict(results, how["convention"].wanted_seats, proof)
    return DONE
