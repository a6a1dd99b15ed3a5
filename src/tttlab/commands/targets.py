"""The arguments that name the player that a command is about."""

import argparse

from tttlab.commands.terminal import Parser, warn
from tttlab.targets import Target, resolve
from tttlab.training.training import SIDES


def add_target_arguments(parser: Parser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help="a run (id, id prefix, name or latest), a policy CSV, minimax or random",
    )
    parser.add_argument("--seed", type=int, help="which of the run's seeds (default: the lowest)")
    parser.add_argument("--side", choices=SIDES, default="agent", help="which of the run's players")
    parser.add_store_option()


def load_target(options: argparse.Namespace) -> Target:
    target = resolve(options.target, seed=options.seed, side=options.side, uri=options.uri)
    if target.run is None and (options.seed is not None or options.side != "agent"):
        warn("--seed and --side have no effect: they choose within a run.")
    for warning in target.warnings:
        warn(warning)
    return target
