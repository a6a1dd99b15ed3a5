"""Train, evaluate exactly, and log to MLflow."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import yaml

import tttlab
from tttlab.commands import summaries
from tttlab.commands.main import COMMANDS, DONE, FAILURE, INTERRUPTED
from tttlab.commands.terminal import Parser, progress_bar, say, warn
from tttlab.config.composer import Composed, Composer
from tttlab.config.settings import checked_config
from tttlab.config.source import is_yaml
from tttlab.formats.text import read_text
from tttlab.invocation import command_line
from tttlab.jobs.entrants import new_training
from tttlab.jobs.interrupts import stop_requests
from tttlab.jobs.job import UNSTARTED, Job, Outcome
from tttlab.jobs.planning import plan_jobs, prepare_store, tag_as_sweep
from tttlab.reporting.labels import counted
from tttlab.tracking.run import FAILED, KILLED

_Show = Callable[[str, float], None]


def _parser() -> Parser:
    parser = Parser("", __doc__)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="such as agent=score episodes=20000")
    add("-m", "--multirun", action="store_true", help="sweep over values: agent.alpha=0.1,0.3")
    add(
        "-cd",
        "--config-dir",
        "-cp",
        "--config-path",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        dest="folders",
        help="a folder with configs of your own, laid out like conf/",
    )
    add(
        "-cn",
        "--config-name",
        metavar="FILE",
        help="run a whole config, such as a run's config.yaml",
    )
    add("-c", "--cfg", choices=["job"], help="print the config instead of running it")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)  # Hydra's; --cfg always resolves
    add("--version", action="version", version=f"tttlab {tttlab.__version__}")
    return parser


def _help(parser: Parser) -> str:
    composer = Composer([])
    groups = {group: composer.options(group) for group in ("agent", "rewards", "experiment")}
    return "\n".join(
        [
            parser.format_help(),
            "other commands (each has --help):",
            *(f"  {name:8}{job}" for name, job in COMMANDS.items()),
            "\nconfig groups:",
            *(f"  {group}={'|'.join(options)}" for group, options in groups.items()),
            "  opponent=self, or any agent",
            f"\nFor every key and its value: {command_line('agent=score', '--cfg', 'job')}",
        ]
    )


def _composer(folders: list[Path], config_name: str | None) -> Composer:
    if config_name and not folders and is_yaml(config_name):
        file = Path(config_name).absolute()
        read_text(file, 1)  # or a missing config.yaml would silently be ours
        return Composer([file.parent], file.name)
    return Composer(folders, config_name)


def run(arguments: list[str]) -> int:
    parser = _parser()
    if {"-h", "--help"} & set(arguments):
        print(_help(parser))
        return DONE
    options = parser.parse_intermixed_args(arguments)
    # `python -m tttlab` finds modules in the working directory, and so must the console script.
    import_paths = [str(folder.absolute()) for folder in (Path(), *options.folders)]
    sys.path += [path for path in import_paths if path not in sys.path]
    composer = _composer(options.folders, options.config_name)

    composing = composer.jobs(options.overrides, multirun=options.multirun)
    if options.cfg:
        configs = [checked_config(each) for each in composing]
        for config in configs:
            del config["tracking"]["uri"]  # it may hold a password
        print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")
        return DONE

    with progress_bar() as show:
        show("Checking the config", 0)
        first = next(composing)
        jobs = plan_jobs(first, composing, warn, multirun=options.multirun)
        is_sweep = options.multirun or len(jobs) > 1 or first.study is not None
        sweep = tag_as_sweep(jobs) if is_sweep else None
        show("Opening the store", 0)
        prepare_store(jobs[0].address, jobs)
        if sweep:
            say(f"Sweep {sweep}: {counted(len(jobs), 'job')}.")
        else:
            show("Compiling", 0)
            new_training(jobs[0].config, jobs[0].address)  # while Ctrl-C need not wait for it
        with stop_requests() as stop:
            if sweep and first.launcher != "basic":
                outcomes = _launch(composer, first, jobs, import_paths, stop.is_set, show)
            else:
                outcomes = _run_here(jobs, stop.is_set, show)

    if sweep:
        summaries.print_sweep(jobs, outcomes)
    else:
        summaries.print_run(jobs[0], outcomes[0])
    statuses = {outcome.status for outcome in outcomes}
    if statuses & {KILLED, UNSTARTED} or (stop.is_set() and FAILED in statuses):
        return INTERRUPTED
    return FAILURE if FAILED in statuses else DONE


def _run_here(jobs: list[Job], wants_stop: Callable[[], bool], show: _Show) -> list[Outcome]:
    from tttlab.jobs.runner import Watcher, run_job  # matplotlib is slow to import

    outcomes: list[Outcome] = []

    def on_progress(share: float) -> None:
        text = f"Job {len(outcomes) + 1} of {len(jobs)}" if len(jobs) > 1 else "Training"
        show(text, (len(outcomes) + share) / len(jobs))

    for job in jobs:
        on_progress(0)
        outcomes.append(run_job(job, Watcher(wants_stop, on_progress, warn)))
    return outcomes


def _launch(
    composer: Composer,
    template: Composed,
    jobs: list[Job],
    import_paths: list[str],
    wants_stop: Callable[[], bool],
    show: _Show,
) -> list[Outcome]:
    from tttlab.jobs.launching import launch  # matplotlib is slow to import

    def on_progress(done: float) -> None:
        show(f"{done:.0f} of {len(jobs)} jobs done", done / len(jobs))

    on_progress(0)
    watched = on_progress if sys.stderr.isatty() else None
    return launch(composer, template, jobs, import_paths, wants_stop, watched)
