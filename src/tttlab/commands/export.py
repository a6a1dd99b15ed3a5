"""Write an agent's policy as a table, with a row for every position."""

from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.targets import add_target_arguments, load_target
from tttlab.commands.terminal import Parser, say, warn
from tttlab.errors import InputError
from tttlab.exact.outcomes import is_policy
from tttlab.formats.policy_csv import policy_csv


def run(arguments: list[str]) -> int:
    parser = Parser("export", __doc__)
    add_target_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.csv")
    options = parser.parse_args(arguments)
    target = load_target(options)
    if not is_policy(target.agent.policy):
        raise InputError(f"{target.title} is a table already, and a partial one. Name a run.")
    try:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        options.out.write_text(policy_csv(target.agent.policy), encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"{options.out} cannot be written: {error.strerror}.") from error
    if target.agent.estimated:
        warn("This policy is an estimate: the agent's answers vary, and these are samples of them.")
    say(f"Wrote {options.out}: {target.title}.")
    return DONE
