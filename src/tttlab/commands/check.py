"""Grade an agent exactly, prove it unbeatable or beat it, and show its costliest mistakes."""

import json
from pathlib import Path
from typing import Any

from tttlab.commands import grade_sheet
from tttlab.commands.diagnosis import print_diagnosis, proof_name
from tttlab.commands.main import DONE, FAILURE
from tttlab.commands.targets import SHARED_TIMEOUT, add_target_arguments, load_target, resolving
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
    return diagnose(target, against, timeout=timeout) | {"error": None}


def run(arguments: list[str]) -> int:
    parser = Parser("check", f"{__doc__} Several targets, or a folder of files, give a row each.")
    add_target_arguments(parser, nargs="+")
    parser.add_argument("--against", metavar="TARGET", help="add its exact results against this")
    parser.add_argument("--json", action="store_true", help="print the same for a script")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write a row for each target")
    parser.add_argument(
        "--require-unbeatable",
        action="store_true",
        help="exit with 1 unless no opponent can hold it below the game's value",
    )
    options = parser.parse_intermixed_args(arguments)
    names = grade_sheet.expanded(options.target, options.out)
    is_one = names == options.target and len(names) == 1
    how = resolving(options, [*names, options.against or ""], *([] if is_one else [SHARED_TIMEOUT]))
    against = None
    if options.against is not None:
        against = load_target(options.against, **{k: how[k] for k in ("game", "uri", "timeout")})
    if is_one:
        results = [
            _result(load_target(names[0], says_reading=False, **how), against, how["timeout"])
        ]
    else:
        results = grade_sheet.grade_all(
            names, lambda name: _result(resolve(name, **how), against, how["timeout"])
        )
    if options.json:
        print(json.dumps(results[0] if is_one else results))
    elif is_one:
        print_diagnosis(results[0])
    else:
        grade_sheet.print_rows(results, proof_name(how["game"]))
    if options.out:
        with written(options.out) as draft:
            grade_sheet.write_rows(results, draft)
        say(f"Wrote {options.out}.")
    return _verdict(results, proof_name(how["game"])) if options.require_unbeatable else DONE


def _verdict(results: list[Result], proof: str) -> int:
    code = DONE
    for result in results:
        whose = f"{result['target']}: " if len(results) > 1 else ""
        seats = [name for name in SEATS if result[name] and not result[name]["optimal"]]
        if seats or result["error"]:
            where = f" in the {' or the '.join(seats)} seat" if seats else ""
            why = " It can be read in several ways." if result["alternatives"] else ""
            say(f"{whose}Not proven {proof}{where}.{why}")
            code = FAILURE
        elif reading := result["reading"]:
            say(f"{whose}Proven {proof}, if read as {reading['call']} ({reading['basis']}).")
    return code
