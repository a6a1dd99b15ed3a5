"""The agent that a command is about: a run's, a policy table's, or a built-in one."""

import argparse
from dataclasses import dataclass, field
from pathlib import Path

from tttlab.agents.minimax import minimax
from tttlab.commands.terminal import Parser, warn
from tttlab.errors import InputError
from tttlab.formats.policy_csv import read_policy
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.reporting.labels import counted
from tttlab.tracking.address import resolve_address
from tttlab.tracking.reading import chosen_seed, find_run, load_agent
from tttlab.tracking.run import FINISHED
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import SIDES


@dataclass(frozen=True)
class Target:
    title: str
    agent: Snapshot
    seats: list[int] = field(default_factory=lambda: [0, 1])
    params: dict[str, str] = field(default_factory=dict)


def add_target_arguments(parser: Parser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="a run (id, id prefix, name or latest), a policy CSV, minimax or random",
    )
    parser.add_argument("--seed", type=int, help="which of the run's seeds (default: the lowest)")
    parser.add_argument("--side", choices=SIDES, default="agent", help="which of the run's players")
    parser.add_store_option()


def _without_run(name: str) -> Target | None:
    if name in ("minimax", "random"):
        return Target(name, Snapshot(minimax().chances if name == "minimax" else RANDOM_POLICY))
    path = Path(name)
    try:
        is_file = name != "latest" and path.exists() and not path.is_dir()
    except OSError:  # a run's name can be too long for a file's
        is_file = False
    if is_file or path.suffix.lower() in (".csv", ".tsv", ".txt"):
        policy, seats = read_policy(path)
        return Target(name, Snapshot(policy), seats)
    return None


def load_target(options: argparse.Namespace) -> Target:
    if not options.target:
        raise InputError("TARGET is empty. Name a run, a policy CSV, minimax or random.")
    if target := _without_run(options.target):
        if options.seed is not None or options.side != "agent":
            warn("--seed and --side have no effect: they choose within a run.")
        return target
    with store_as_input():
        store = open_store(resolve_address(options.uri), writing=False)
        run = find_run(store, options.target)
        if options.target == "latest" and (newest := store.latest_run()) and newest.id != run.id:
            warn(f"The later run {newest} is {newest.status}, and is passed over.")
        seed = chosen_seed(run, options.seed)
        agent = load_agent(store, run, options.side, seed)
    whose = "The opponent in " if options.side == "opponent" else ""
    state = "" if run.status == FINISHED else f" ({run.status})"
    title = f"{whose}{run}, seed {seed}, after {counted(agent.episodes, 'episode')}{state}"
    return Target(title, agent, params=run.params)
