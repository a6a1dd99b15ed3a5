"""Grade an agent exactly, prove it unbeatable or beat it, and show its costliest mistakes."""

import argparse
import json
from pathlib import Path
from typing import Any

from tttlab.commands import grade_sheet
from tttlab.commands.diagnosis import print_diagnosis
from tttlab.commands.main import DONE, FAILURE
from tttlab.commands.targets import (
    SHARED_TIMEOUT,
    add_target_arguments,
    load_target,
    resolving,
)
from tttlab.commands.terminal import Parser, say
from tttlab.errors import InputError
from tttlab.files import written
from tttlab.findings import diagnose
from tttlab.game.rules import SEATS
from tttlab.targets import Target, resolve

Result = dict[str, Any]


def _result(target: Target, against: Target | None, timeout: float) -> Result:
    if against and not any(1 - seat in against.seats for seat in target.seats):
        seat = SEATS[target.seats[0]]
        raise InputError(f"{target.title} and {against.title} both cover only the {seat} seat.")
    diagnosis = diagnose(target, against, timeout=timeout)
    return {"target": target.title, "reading": target.reading, **diagnosis, "error": None}


def _check_one(name: str, against: Target | None, options: argparse.Namespace) -> Result:
    how = resolving(options)
    target = load_target(name, says_reading=False, **how)
    result = _result(target, against, how["timeout"])
    if options.json:
        print(json.dumps(result))
    else:
        print_diagnosis(result)
    return result


def _check_many(
    names: list[str], against: Target | None, options: argparse.Namespace
) -> list[Result]:
    how = resolving(options, SHARED_TIMEOUT)
    results = grade_sheet.grade_all(
        names, lambda name: _result(resolve(name, **how), against, how["timeout"])
    )
    if options.json:
        print(json.dumps(results))
    else:
        grade_sheet.print_rows(results)
    return results


def run(arguments: list[str]) -> int:
    parser = Parser("check", f"{__doc__} Several targets, or a folder of files, give a row each.")
    add_target_arguments(parser, nargs="+")
    parser.add_argument("--against", metavar="TARGET", help="add its exact results against this")
    parser.add_argument("--json", action="store_true", help="print the same for a script")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write a row for each target")
    parser.add_argument(
        "--require-unbeatable",
        action="store_true",
        help="exit with 1 unless it is proven unbeatable",
    )
    options = parser.parse_intermixed_args(arguments)
    timeout = resolving(options)["timeout"]
    names = grade_sheet.expanded(options.target, options.out)
    against = None
    if options.against is not None:
        against = load_target(options.against, uri=options.uri, timeout=timeout)

    is_one = names == options.target and len(names) == 1
    results = (
        [_check_one(names[0], against, options)] if is_one else _check_many(names, against, options)
    )
    if options.out:
        with written(options.out) as draft:
            grade_sheet.write_rows(results, draft)
        say(f"Wrote {options.out}.")
    return _verdict(results) if options.require_unbeatable else DONE


def _verdict(results: list[Result]) -> int:
    code = DONE
    for result in results:
        whose = f"{result['target']}: " if len(results) > 1 else ""
        seats = [name for name in SEATS if result[name] and not result[name]["unbeatable"]]
        if seats or result["error"]:
            where = f" in the {' or the '.join(seats)} seat" if seats else ""
            why = " It can be read in several ways." if result["alternatives"] else ""
            say(f"{whose}Not proven unbeatable{where}.{why}")
            code = FAILURE
        elif reading := result["reading"]:
            say(f"{whose}Unbeatable, if read as {reading['call']} ({reading['basis']}).")
    return code
