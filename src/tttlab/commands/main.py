"""Picks the command, and turns errors into messages and exit codes."""

import codecs
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any, NoReturn

from tttlab.errors import InputError, LabError, describe, suggest

COMMANDS = {
    "ui": "browse the runs in MLflow's UI",
    "runs": "list the latest runs, with their results",
    "report": "figures and tables from stored runs",
    "check": "grade a run, a bot or a table exactly, and say what is wrong with it",
    "export": "write an agent's policy as a table",
    "play": "play against an agent in the terminal",
    "upload": "store the runs that were kept on disk while the store was away",
    "upgrade": "upgrade a store of an older MLflow, and keep a copy",
}
DONE, FAILURE, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _leave(_number: int, _frame: object) -> NoReturn:
    """An exception in the middle of an import could come out as any other, with a traceback."""
    say("Interrupted.")
    os._exit(INTERRUPTED)


def _on_signals(handler: Any, *, replacing: tuple[object, ...]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) in replacing:
            signal.signal(number, handler)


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
    command = import_module(f"tttlab.commands.{name}")
    _on_signals(signal.default_int_handler, replacing=(_leave,))  # from now on, tidy up first
    code: int = command.run(arguments)
    sys.stdout.flush()
    return code


def run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments)
    except (LabError, MemoryError) as error:
        say(f"Error: {describe(error)}")
        return BAD_INPUT if isinstance(error, InputError) else FAILURE
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except OSError as error:
        ending = f": {error.filename}" if error.filename else "."
        say(f"Error: {error.strerror or error}{ending}")
        return FAILURE


def _stand_in(error: Any) -> tuple[str, int]:
    """For a character that the output's encoding lacks. A gap must not lose its sign."""
    return "-" if error.object[error.start] == "−" else "?", error.start + 1


def main() -> NoReturn:
    _on_signals(_leave, replacing=(signal.SIG_DFL, signal.default_int_handler))
    codecs.register_error("tttlab", _stand_in)
    for stream, errors in ((sys.stdin, "replace"), (sys.stdout, "tttlab")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)
    # Importing MLflow and numba makes a million lasting objects. Searching them for garbage again
    # and again, and once more at exit, would slow every short run.
    gc.set_threshold(200_000)
    code = run(sys.argv[1:])
    gc.freeze()
    _on_signals(signal.SIG_IGN, replacing=(signal.default_int_handler,))  # all is done
    sys.exit(code)
