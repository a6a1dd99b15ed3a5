"""Picks the command, and turns errors into messages and exit codes."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import NoReturn

from tttlab.commands.terminal import say
from tttlab.errors import InputError, LabError, suggest

COMMANDS = {
    "ui": "browse the runs in MLflow's UI",
    "report": "figures and tables from stored runs",
    "check": "grade an agent or a policy table exactly, and show its mistakes",
    "export": "write a run's policy as a table",
    "play": "play against an agent in the terminal",
    "upload": "store the runs that were kept on disk while the store was away",
    "upgrade": "upgrade a store of an older MLflow, and keep a copy",
}
DONE, FAILURE, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "-"
    if first in COMMANDS:
        name, arguments = first, arguments[1:]
    elif first.isalpha():
        raise InputError(
            f"{first!r} is neither a command nor of the form key=value.{suggest(first, COMMANDS)} "
            f"The commands are: {', '.join(COMMANDS)}."
        )
    else:
        name = "train"
    code: int = import_module(f"tttlab.commands.{name}").run(arguments)
    sys.stdout.flush()
    return code


def run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except LabError as error:
        say(f"Error: {error}")
        return BAD_INPUT if isinstance(error, InputError) else FAILURE
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except OSError as error:
        say(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ".")
        )
        return FAILURE


def main() -> NoReturn:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console may lack a character
    # Importing MLflow and numba makes a million lasting objects. Searching them for garbage again
    # and again, and once more at exit, would slow every short run.
    gc.set_threshold(200_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
