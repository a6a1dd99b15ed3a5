"""Train, evaluate exactly, and log to MLflow."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

import yaml

import tttlab
from tttlab.commands import summaries
from tttlab.commands.main import COMMANDS, DONE, FAILURE, INTERRUPTED
from tttlab.commands.terminal import Parser, progress_bar, say, warn
from tttlab.config.checking import WORKER
from tttlab.config.composer import Composer, Request
from tttlab.config.job import Job
from tttlab.invocation import command_line
from tttlab.jobs.interrupts import stop_requests
from tttlab.jobs.planning import Planner
from tttlab.jobs.runner import UNSTARTED, Outcome
from tttlab.jobs.session import Screen, Session
from tttlab.tracking.digests import has_changed
from tttlab.tracking.run import FAILED, KILLED

_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
_EXAMPLES = {
    "agent=qlearn opponent=random": "train, grade exactly and store the run",
    "game=connect_three opponent=self seeds=10": "another game, with ten repeats",
    "-m agent.alpha=0.1,0.3 episodes=1e5 seeds=30": "a sweep, which `report` then compares",
    "check my_bot.py": "grade a bot of your own, and find the game that beats it",
}


def _parser() -> Parser:
    parser = Parser("", None)
    add = parser.add_argument_group("Hydra's flags").add_argument
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help=argparse.SUPPRESS)
    add("-m", "--multirun", action="store_true", help="sweep over values: agent.alpha=0.1,0.3")
    add("-r", "--run", action="store_true", help=argparse.SUPPRESS)  # Hydra's, and the default
    add(
        *("-cd", "--config-dir", "-cp", "--config-path"),
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        dest="folders",
        help="a folder with configs of your own, laid out like conf/",
    )
    add("-cn", "--config-name", metavar="FILE", help="a whole config, such as a run's config.yaml")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="print the config, and run nothing")
    add("--resolve", action="store_true", help="with --cfg hydra or all: resolve interpolations")
    add("-p", "--package", metavar="KEY", help="with --cfg: print only this part")
    add("-i", "--info", nargs="?", const="all", choices=_TOPICS, help="how Hydra composes it")
    add("-sc", "--shell-completion", action="store_true", help="use: -sc install=bash")
    parser.add_argument("--version", action="version", version=f"tttlab {tttlab.__version__}")
    return parser


def _help(parser: Parser) -> str:
    composer = Composer([])
    groups = {name: composer.options(name) for name in ("game", "agent", "rewards", "experiment")}
    opponents = [name for name in composer.options("opponent") if name not in groups["agent"]]
    parser.usage = argparse.SUPPRESS
    return "\n".join(
        [
            "examples:",
            *(f"  {command_line(*words.split())}\n      {job}" for words, job in _EXAMPLES.items()),
            f"\nusage: {parser.prog} [KEY=VALUE ...]",
            f"  {__doc__} KEY is a setting, or one of these groups:",
            *(f"  {group}={'|'.join(options)}" for group, options in groups.items()),
            f"  opponent={'|'.join(opponents)}, or any agent",
            f"  For every key and its value: {command_line('agent=score', '--cfg', 'job')}",
            "\nother commands (each has --help):",
            *(f"  {name:8}{job}" for name, job in COMMANDS.items()),
            f"\n{parser.format_help().rstrip()}",
        ]
    )


def run(arguments: list[str]) -> int:
    parser = _parser()
    if {"-h", "--help"} & set(arguments):
        print(_help(parser))
        return DONE
    options = parser.parse_intermixed_args(arguments)
    composer = Composer(options.folders, options.config_name)
    # `python -m tttlab` finds modules in the working directory, and so must the console script.
    sys.path += [path for path in composer.import_paths if path not in sys.path]
    if options.cfg or options.info or options.shell_completion:
        _show(composer, options)
        return DONE
    if options.resolve or options.package:
        parser.error("--resolve and --package go with --cfg")
    for folder in options.folders:
        if not options.config_name and (folder / "config.yaml").is_file():
            warn(f"{folder / 'config.yaml'} is not read. To run it, add --config-name config.")
    if composer.folder and has_changed(composer.folder / composer.name):
        warn(f"{composer.name} differs from the one that its run stored.")

    with progress_bar() as progress, stop_requests() as stop:

        def show_result(job: Job, outcome: Outcome) -> None:
            with suppress(OSError), progress.paused():  # a reader that has left must cost no run
                summaries.print_results(job, outcome)
            progress("Storing the run", 1)

        progress("Checking the config", 0)
        with stop.at_once():
            request = Request(composer, options.overrides, options.multirun, warn)
        session = Session(request, Screen(say, warn, progress, show_result), stop)
        session.run()

    if request.is_sweep:
        summaries.print_sweep(session, request)
    else:
        summaries.print_run(session.planned[0][1], session.outcomes[0])
    statuses = {outcome.status for outcome in session.outcomes}
    cut_short = stop.is_set() and (FAILED in statuses or request.is_search)
    if statuses & {KILLED, UNSTARTED} or cut_short:
        return INTERRUPTED
    return FAILURE if FAILED in statuses else DONE


def _show(composer: Composer, options: argparse.Namespace) -> None:
    from tttlab.config import showing  # slow to import

    if options.shell_completion:
        showing.complete(composer, options.overrides)
        return
    request = Request(composer, options.overrides, options.multirun, warn)
    if options.info:
        showing.show_info(request, options.info)
    elif options.cfg != "job" or options.package:
        showing.show_config(request, options.cfg, options.package, options.resolve)
    else:
        planner = Planner(request, warn)
        configs = request.jobs(request.samples(), request.overrides(of_hydra=True))
        with WORKER:
            shown = [planner.checked(each).shown_config for each in configs]
        print(yaml.safe_dump_all(shown, sort_keys=False, allow_unicode=True), end="")
