"""Write an agent's policy as a table, which `check` and `agent=fixed` read."""

from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.targets import add_target_arguments, load_target, resolving
from tttlab.commands.terminal import Parser, say, warn
from tttlab.errors import InputError
from tttlab.files import written
from tttlab.formats.policy_csv import policy_csv
from tttlab.game.rules import TICTACTOE
from tttlab.invocation import quoted


def run(arguments: list[str]) -> int:
    parser = Parser("export", __doc__)
    add_target_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    options = parser.parse_args(arguments)
    if options.out.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"export writes CSV. Name the file {options.out.with_suffix('.csv')}.")
    target = load_target(options.target, **resolving(options, [options.target]))
    with written(options.out) as draft:
        table = policy_csv(target.game, target.agent.policy, target.known)
        draft.write_text(table, encoding="utf-8", newline="")
    if target.agent.estimated:
        warn("This policy is an estimate, and the table will not say so.")
    say(f"Wrote {options.out}: {target.title}.")
    if target.game != TICTACTOE:
        option = quoted(["--game", target.game.name])
        say(f"A table does not name its game, so read it with {option}.")
    return DONE
