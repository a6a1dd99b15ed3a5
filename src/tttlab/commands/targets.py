"""The arguments that name the player that a command is about, and say how to call it."""

import argparse
import ast
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tttlab import checks
from tttlab.commands.terminal import Parser, progress_bar, say, warn
from tttlab.errors import InputError, SettingError
from tttlab.game.naming import NAMES, as_game
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Game
from tttlab.players import Target, resolve
from tttlab.players.convention import CHOICES, Convention
from tttlab.players.program import command_words
from tttlab.players.resolver import TIMEOUT, own_game
from tttlab.players.target import require_all_set
from tttlab.training.training import SIDES

SHARED_TIMEOUT = 60.0
TARGET_HELP = (
    "a run (id, id prefix, name or latest), FILE.py[:NAME], a notebook, a policy table, "
    "a saved agent, minimax or random"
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
        help=f"{', '.join(NAMES)}, FILE.py:CLASS, or a run (default: a run's own, or tictactoe)",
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
    parser.add_argument("--seats", choices=CHOICES["seats"], help="those to grade (default: both)")
    file = parser.add_argument_group("for a function of the board")
    for name, text in {"board": "its board", "moves": "its answer"}.items():
        options = CHOICES[name]
        text = f"the form of {text}: {options[0]} (the default), {', '.join(options[1:])}"
        file.add_argument(f"--{name}", choices=options, metavar="NAME", help=text)
    file.add_argument(
        "--marks", metavar="A,B,EMPTY", help="as in 1,-1,0, where 1 starts (default: X,O,space)"
    )
    file.add_argument("--plays", metavar="MARK[,MARK]", help="its own mark, or one for each seat")
    file.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a variable, attribute or argument, as in epsilon=0",
    )
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"for each file of code (default: {TIMEOUT:g}, or {SHARED_TIMEOUT:g} among several)",
    )


def _game(options: argparse.Namespace, names: list[str]) -> Game:
    """That of --game, or else of the first target that knows its own."""
    if options.game is not None:
        try:
            return as_game(options.game)
        except SettingError as error:
            with suppress(InputError):
                if game := own_game(options.game, options.uri):
                    return game
            raise InputError(f"--{error} It may also be a run.") from error
    for name in names:
        with suppress(InputError):  # it is reported when the target is read
            if game := own_game(name, options.uri, options.seed):
                return game
    return TICTACTOE


def resolving(
    options: argparse.Namespace, names: list[str], timeout: float = TIMEOUT
) -> dict[str, Any]:
    """The keywords for `resolve`, with one game for all these targets."""
    if options.exec is not None:
        command_words(options.exec)  # a fault in it is reported once, and not for every file
    flags = {name: getattr(options, name) for name in ("board", "marks", "plays", "moves", "seats")}
    stated = {name: value for name, value in flags.items() if value is not None}
    if options.timeout is not None:
        timeout = checks.number("--timeout", options.timeout, 0.1, 10**6)
    return {
        "game": _game(options, names),
        "command": options.exec,
        "seed": options.seed,
        "side": options.side,
        "uri": options.uri,
        "convention": Convention(**stated, set=dict(options.set)),
        "timeout": timeout,
    }


def load_target(name: str, *, says_reading: bool = True, **how: Any) -> Target:
    """`resolve`, and say what a user should know. `check` shows a file's reading by itself."""
    with progress_bar() as show:
        show(f"Reading {name}", 0)
        target = resolve(name, **how)
    require_all_set(target)
    reading, flags = target.reading, replace(how.get("convention", Convention()), seats="both")
    if target.run is None and (how.get("seed") is not None or how.get("side") == "opponent"):
        warn("--seed and --side have no effect: they choose within a run.")
    if (reading and reading.class_name) or (not reading and "eval_simulations" in flags.set):
        flags = replace(flags, set={})
    if flags.flags() and not (reading and reading.convention):
        warn(f"{flags.flags()} has no effect: it is for a function of the board.")
    if reading and says_reading:
        say(f"{target.title} is read as {reading}.")
    for note in target.notes if says_reading or not reading else ():
        warn(note)
    return target
