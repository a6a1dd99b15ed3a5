"""The two ways in: a user's file, and an object in the caller's own process."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tttlab.bots.reading import Bot, Pins, Unreadable
from tttlab.bots.scripts import script
from tttlab.bots.scripts.companions import with_companions
from tttlab.bots.scripts.reader import read_live, read_script
from tttlab.bots.tables import SUFFIXES as TABLE_SUFFIXES
from tttlab.bots.tables import read_table, read_table_file
from tttlab.errors import InputError
from tttlab.files import scratch_folder
from tttlab.invocation import command_line
from tttlab.usercode import OverdueError, PlayerError, Worker

TIMEOUT = 600.0
MEGABYTES = 2000
SUFFIXES = (*script.SUFFIXES, *TABLE_SUFFIXES)
_GLUE = """
A few lines of glue can say how to call it. Add them to {where}:

    def glue(cells, mark):  # nine of "X", "O" and " ", row by row, and the mark to play
        ...  # {task}
        return field  # from 0 to 8

Then run: {command}"""
_GLUE_FLAGS = ("--board", "list", "--marks", "X,O,space", "--plays", "X,O", "--moves", "0-8")

Progress = Callable[[str, float], None]


def _glue(path: Path) -> str:
    where, task = "the end of the file", "set up all that your bot looks at anew, and ask the bot"
    if path.suffix.lower() not in script.SUFFIXES:
        where = f"a new file, glue.py, that first loads {path.name} from beside it"
        path, task = path.with_name("glue.py"), "look the board up, and pick the best free field"
    command = command_line("check", f"{path}:glue", *_GLUE_FLAGS)
    return _GLUE.format(where=where, task=task, command=command)


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Code runs on copies, as it may save a table over the user's trained one."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_file(
    path: Path, name: str | None, pins: Pins, timeout: float, progress: Progress
) -> tuple[Bot, dict[str, bytes]]:
    """The bot, and the files that it came from. Code runs on a copy of them, in a worker."""
    try:
        if path.suffix.lower() not in script.SUFFIXES:
            return read_table_file(path, name, pins), {path.name: path.read_bytes()}
        paths = with_companions(path)
        files = {each.relative_to(path.parent).as_posix(): each.read_bytes() for each in paths}
        with scratch_folder() as folder:
            write_files(files, folder)
            with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True) as worker:
                bot = worker.call(
                    read_script,
                    folder / path.name,
                    name,
                    pins,
                    timeout=timeout,
                    on_news=lambda news: progress(*news),
                )
        return bot, files
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    except PlayerError as error:
        is_late = isinstance(error, OverdueError)
        advice = "\nUnless it is stuck there, allow more with --timeout." if is_late else ""
        raise InputError(f"{path} cannot be graded. {error}{advice}") from error
    except Unreadable as error:
        message = str(error.about(path)).replace("FILE:", f"{path}:")
        raise InputError(message + _glue(path) if error.needs_glue else message) from error


def read_object(source: Any, pins: Pins) -> Bot:
    """A function, an object, a class or a table. It is left as it was."""
    name = getattr(source, "__name__", type(source).__name__)
    try:
        if isinstance(source, Mapping | np.ndarray | list):
            return read_table(source, pins, growing=True)
        return read_live(name, source, pins)
    except PlayerError as error:
        raise InputError(f"{name} cannot be graded. {error}") from error
    except Unreadable as error:
        message = str(error.about(name))
        if "--" in message:
            message += '\nIn Python the flags are keywords, as in as_policy(bot, marks="1,-1,0").'
        raise InputError(message) from error
