"""The arguments that name the player that a command is about, and say how to read its file."""

import argparse
import ast
from contextlib import suppress
from dataclasses import fields
from typing import Any

from tttlab import checks
from tttlab.bots.pipe import command_words
from tttlab.bots.reading import CHOICES, PICKS, SKIP, Pins, flags
from tttlab.bots.sources import TIMEOUT
from tttlab.commands.terminal import Parser, progress_bar, say, warn
from tttlab.errors import InputError, SettingError
from tttlab.game.rules import GAMES, TICTACTOE, Rules, as_game
from tttlab.invocation import command_line
from tttlab.targets import Target, resolve
from tttlab.targets.resolver import game_of_run, is_run
from tttlab.training.training import SIDES

SHARED_TIMEOUT = 60.0
TARGET_HELP = (
    "a run (id, id prefix, name or latest), FILE.py[:NAME], a notebook, a table, minimax or random"
)


def _setting(text: str) -> tuple[str, object]:
    name, is_pair, value = text.partition("=")
    if not is_pair or not name.isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return name, value


def add_target_arguments(parser: Parser, **how_many: Any) -> None:
    parser.add_argument("target", metavar="TARGET", help=TARGET_HELP, **how_many)
    parser.add_argument(
        "--game",
        metavar="NAME",
        help=f"{', '.join(GAMES)}, or a run whose game it is (default: a run's own, or tictactoe)",
    )
    parser.add_argument(
        "--exec",
        metavar="COMMAND",
        help='runs each file, as in "node {}". It reads a board on a line, and writes its move',
    )
    run = parser.add_argument_group("for a run")
    run.add_argument("--seed", type=int, help="which of its seeds (default: the lowest)")
    run.add_argument("--side", choices=SIDES, default="agent", help="which of its players")
    parser.add_store_option()
    file = parser.add_argument_group("for a file, where tttlab's own reading needs correcting")
    for name, text in {
        "board": "the form of its board",
        "moves": "the form of its answer",
        "seats": "the seats to grade",
        "ties": "which of a table's equal values it takes",
    }.items():
        options = CHOICES[name]
        file.add_argument(
            f"--{name}", choices=options, metavar="NAME", help=f"{text}: {', '.join(options)}"
        )
    file.add_argument("--marks", metavar="A,B,EMPTY", help="as in X,O,space or 1,-1,0")
    file.add_argument("--plays", metavar="MARK[,MARK]", help="its own mark, or one for each seat")
    file.add_argument(
        "--picks", metavar="HOW[,HOW]", help=f"how a table chooses, by seat: {', '.join(PICKS)}"
    )
    file.add_argument(
        "--missing",
        type=lambda text: _setting(f"missing={text}")[1],
        metavar="VALUE",
        help=f"what a move is worth for which a table has no value, or {SKIP}",
    )
    file.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a variable, attribute or argument, as in epsilon=0",
    )
    file.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"for each file of code (default: {TIMEOUT:g}, or {SHARED_TIMEOUT:g} among several)",
    )


def _game(options: argparse.Namespace, names: list[str]) -> Rules:
    """That of --game, or else of the first run that is named."""
    if options.game is not None:
        try:
            return as_game(options.game)
        except SettingError as error:
            with suppress(InputError):
                return game_of_run(options.game, options.uri)
            raise InputError(f"--{error} It may also be a run.") from error
    for name in filter(is_run, names):
        with suppress(InputError):  # it is reported when the run is read
            return game_of_run(name, options.uri, options.seed)
    return TICTACTOE


def resolving(
    options: argparse.Namespace, names: list[str], timeout: float = TIMEOUT
) -> dict[str, Any]:
    """The keywords for `resolve`, with one game for all these targets."""
    if options.exec is not None:
        command_words(options.exec)  # a fault in it is reported once, and not for every file
    pinned = {each.name: getattr(options, each.name) for each in fields(Pins)}
    pinned["set"] = dict(options.set)
    if options.timeout is not None:
        timeout = checks.number("--timeout", options.timeout, 0.1, 10**6)
    return {
        "game": _game(options, names),
        "command": options.exec,
        "seed": options.seed,
        "side": options.side,
        "uri": options.uri,
        "pins": Pins(**pinned),
        "timeout": timeout,
    }


def reading_line(reading: dict[str, Any]) -> str:
    return f"Read as {reading['call']} with {flags(reading)} ({reading['basis']})"


def load_target(name: str, *, says_reading: bool = True, **how: Any) -> Target:
    with progress_bar() as show:
        target = resolve(name, progress=show, **how)
    if target.run is None and (how.get("seed") is not None or how.get("side") == "opponent"):
        warn("--seed and --side have no effect: they choose within a run.")
    if target.reading is None and how.get("pins", Pins()) != Pins():
        warn("The flags for a reading have no effect: they are for a file.")
    if target.reading and says_reading:
        say(f"{target.title}: {reading_line(target.reading)}")
        if target.alternatives:
            warn(f"It can be read in other ways too. {command_line('check', name)} shows them.")
    if says_reading or not target.reading:
        for warning in target.warnings:
            warn(warning)
    return target
