"""Grade an agent exactly, prove it unbeatable or beat it, and show its costliest mistakes."""

import json

from tttlab.commands.diagnosis import print_diagnosis
from tttlab.commands.main import DONE, FAILURE
from tttlab.commands.targets import add_target_arguments, load_target
from tttlab.commands.terminal import Parser, say
from tttlab.findings import diagnose
from tttlab.game import rules


def run(arguments: list[str]) -> int:
    parser = Parser("check", __doc__)
    add_target_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the same for a script")
    parser.add_argument(
        "--require-unbeatable",
        action="store_true",
        help="exit with 1 unless it is proven unbeatable",
    )
    options = parser.parse_args(arguments)
    target = load_target(options)
    diagnosis = diagnose(target)

    if options.json:
        print(json.dumps({"target": target.title, **diagnosis}))
    else:
        print(target.title)
        print_diagnosis(diagnosis)

    unproven = [
        name for name in rules.SEATS if diagnosis[name] and not diagnosis[name]["unbeatable"]
    ]
    if options.require_unbeatable and unproven:
        say(f"Not proven unbeatable in the {' or the '.join(unproven)} seat.")
        return FAILURE
    return DONE
