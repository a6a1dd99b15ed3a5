"""The two ways in: a user's file, and an object in the caller's own process."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tttlab.bots import players, script
from tttlab.bots.clues import Clues
from tttlab.bots.companions import with_companions
from tttlab.bots.finding import NoPlayer, NotYetTrained
from tttlab.bots.grading import grade
from tttlab.bots.leash import Leash, leashed
from tttlab.bots.reading import Bot, Pins, Unreadable
from tttlab.bots.script_run import ScriptRun
from tttlab.bots.tables import SUFFIXES as TABLE_SUFFIXES
from tttlab.bots.tables import is_table, read_table, read_table_file
from tttlab.errors import InputError
from tttlab.files import scratch_folder
from tttlab.invocation import command_line
from tttlab.usercode import PlayerError, Worker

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


def _from_variables(
    run: ScriptRun, name: str | None, pins: Pins, leash: Leash, *, may_yet_train: bool
) -> Bot:
    variables = run.variables
    setting = players.Setting(leash, pins, Clues(run.tree, variables))
    setting.may_yet_train = may_yet_train
    setting.has_main_to_run = may_yet_train and run.has_main_to_run
    setting.seeks_learner = name is None and setting.clues.trains
    try:
        found = (
            list(players.candidates(variables)) if name is None else players.named(name, variables)
        )
    except Unreadable as error:
        raise NoPlayer(str(error), needs_glue=False) from error
    if name is not None and not (isinstance(found, list) and isinstance(found[0], players.Player)):
        if not is_table(found):
            raise NoPlayer(f"{name} is neither a player nor a table with boards in it")
        return read_table(found, pins)
    setting.objects = players.games_in(variables, setting)
    setting.objects += players.mark_holders_in(variables, setting)
    try:
        return grade(found, setting)
    except NoPlayer as error:
        tables = [key for key, value in variables.items() if name is None and is_table(value)]
        if len(tables) == 1 and not any(player.is_likely for player in found):
            return read_table(variables[tables[0]], pins)
        if tables:
            raise NoPlayer(f"{error}\nA table in it can be graded as FILE:{tables[0]}") from error
        raise


def _told(bot: Bot, run: ScriptRun) -> Bot:
    """With notes on how far its script was run."""
    if run.crash:
        bot.reading["notes"].append(f"{run.crash} It is graded as it was before that.")
    if answers := " and ".join(map(repr, run.answers)):
        bot.reading["notes"].insert(0, f"Its first prompts were answered with {answers}.")
    return bot


def _read_script(path: Path, name: str | None, pins: Pins) -> Bot:
    """Runs in the worker."""
    with leashed() as leash:
        source = script.Script(path, leash)
        for run in source.stages():
            try:
                return _told(_from_variables(run, name, pins, leash, may_yet_train=True), run)
            except NoPlayer as error:
                if not run.answers:
                    refusal, unanswered = error, run
        if isinstance(refusal, NotYetTrained):
            bot = _from_variables(source.top_level(), name, pins, leash, may_yet_train=False)
            return _told(bot, unanswered)
        message = "\n".join([str(refusal), *unanswered.mishaps])
        raise NoPlayer(message, needs_glue=refusal.needs_glue)


def _glue(path: Path) -> str:
    where, task = "the end of the file", "set up the board as your bot expects it, and ask the bot"
    if path.suffix.lower() not in script.SUFFIXES:
        where = f"a new file, glue.py, that first loads {path.name} from beside it"
        path, task = path.with_name("glue.py"), "look the board up, and pick the best free field"
    command = command_line("check", f"{path}:glue", *_GLUE_FLAGS)
    return _GLUE.format(where=where, task=task, command=command)


def read_file(
    path: Path, name: str | None, pins: Pins, timeout: float, progress: Progress
) -> tuple[Bot, dict[str, bytes]]:
    """The bot, and the files that it came from. Code runs on a copy of them, in a worker."""
    try:
        if path.suffix.lower() not in script.SUFFIXES:
            return read_table_file(path, name, pins), {path.name: path.read_bytes()}
        files = {each.relative_to(path.parent).as_posix(): each for each in with_companions(path)}
        with scratch_folder() as folder:
            for relative, file in files.items():
                (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / relative)
            with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True) as worker:
                bot = worker.call(
                    _read_script,
                    folder / path.name,
                    name,
                    pins,
                    timeout=timeout,
                    on_news=lambda news: progress(*news),
                )
        return bot, {relative: file.read_bytes() for relative, file in files.items()}
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    except PlayerError as error:
        advice = "\nAllow more with --timeout." * ("longer than the limit" in str(error))
        raise InputError(f"{path} cannot be graded. {error}{advice}") from error
    except Unreadable as error:
        message = str(error.about(path)).replace("FILE:", f"{path}:")
        raise InputError(message + _glue(path) * error.needs_glue) from error


def read_object(source: Any, pins: Pins) -> Bot:
    """A function, an object, a class or a table. It is left as it was."""
    name = getattr(source, "__name__", type(source).__name__)
    try:
        if isinstance(source, Mapping | np.ndarray | list):
            return read_table(source, pins, growing=True)
        if not (found := players.players_of(name, source)):
            raise Unreadable("it is neither a function, an object that plays, a dict nor an array")
        with leashed() as leash:
            setting = players.Setting(leash, pins)
            return grade(found, setting, is_live=True)
    except PlayerError as error:
        raise InputError(f"{name} cannot be graded. {error}") from error
    except Unreadable as error:
        as_keywords = '\nIn Python the flags are keywords, as in as_policy(bot, marks="1,-1,0").'
        raise InputError(f"{error.about(name)}{as_keywords * ('--' in str(error))}") from error
