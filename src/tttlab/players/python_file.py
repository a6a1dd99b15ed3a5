"""A user's Python file or notebook. A copy of it is imported in a worker, and its bot asked."""

import linecache
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tttlab.errors import InputError, suggest
from tttlab.files import scratch_folder, write_files
from tttlab.formats.text import read_text
from tttlab.game.tables import Game
from tttlab.players import course_class, walk
from tttlab.players.convention import Convention
from tttlab.players.function import ADAPTERS, Function
from tttlab.players.target import Reading, Target, grading
from tttlab.players.walk import Answers, Tally
from tttlab.usercode import MEGABYTES, PlayerError, Worker
from tttlab.usercode.loading import imported_beside, modules_in, new_module
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.unattended import refuse_input_and_windows

SUFFIXES = (".py", ".ipynb")
ADAPTER = f"""

    def move(board):  # a list of "X", "O" and " ", row by row. X starts
        ...  # ask your bot
        return field  # counted from 0

{ADAPTERS} shows how for a console game, a board of rows, a learner, a saved table and a network."""
_MAX_MEGABYTES = 20
_MAX_MEGABYTES_BESIDE = 200


class _Request(NamedTuple):
    path: Path
    name: str | None
    game: Game
    convention: Convention
    timeout: float


class _Result(NamedTuple):
    answers: Answers
    reading: Reading
    notes: list[str]
    has_drawn_at_import: bool
    import_seconds: float


def read_python(
    path: Path, name: str | None, game: Game, convention: Convention, timeout: float
) -> Target:
    request, began = _Request(path, name, game, convention, timeout), time.monotonic()
    seats, deadline = convention.wanted_seats, began + timeout

    def target_of(answers: Answers) -> Target:
        return Target.of_answers(
            game, seats, answers, first.reading, notes=first.notes, files=files
        )

    def first_pass(start: int) -> Tally:
        return _in_worker(request, files, start).answers.first_pass

    files = _with_companions(path)
    with grading(path):
        first = _in_worker(request, files, 0)
        target = target_of(first.answers)
        if not any(target.proofs(seat).optimal for seat in seats):
            return target
        # A proof must not rest on the order of a set, or on a coin that was tossed at import.
        answers = replace(first.answers, seconds=first.answers.seconds + first.import_seconds)
        starts = 8 if first.has_drawn_at_import else 2
        return target_of(walk.compared_with_other_starts(answers, first_pass, starts, deadline))


def _with_companions(path: Path) -> dict[str, bytes]:
    """The file, and those beside it that it imports or names, or that they do."""
    found, room = [path], _MAX_MEGABYTES_BESIDE * 10**6
    for file in (each for each in found if each.suffix.lower() in SUFFIXES):
        for named in _named_in(read_text(file, _MAX_MEGABYTES), path.parent):
            for each in sorted(named.rglob("*")) if named.is_dir() else [named]:
                is_new = each.is_file() and each not in found and each.suffix != ".pyc"
                if is_new and each.stat().st_size < room:
                    room -= each.stat().st_size
                    found.append(each)
    return {each.relative_to(path.parent).as_posix(): each.read_bytes() for each in found}


def _named_in(text: str, folder: Path) -> Iterator[Path]:
    # By its words, as a notebook is no Python. A name may be put together, as in "bot%s.dat".
    modules = re.findall(r"(?:import|from|%run) +([\w.]+)", text)
    starts = tuple(re.findall(r"""["'](?:\./)?([^"'\\\n{%/]{3,})""", text))
    ends = tuple(re.findall(r"""["'}]([_-][^"'\\\n{}]{2,})\\?["']""", text))
    with suppress(SyntaxError, ValueError):
        yield from imported_beside(text, folder)
    for each in sorted(folder.iterdir()):
        if each.suffix == ".py" or each.is_dir():
            yield from [each] * any(each.stem == name.partition(".")[0] for name in modules)
        if each.suffix != ".py" and (each.name.startswith(starts) or each.name.endswith(ends)):
            yield each


def _in_worker(request: _Request, files: dict[str, bytes], start: int) -> _Result:
    """Code runs on copies, as it may save a table over the user's trained one."""
    with scratch_folder() as folder:
        write_files(files, folder)
        request = request._replace(path=folder / request.path.name)
        patience = min(request.timeout, max(30.0, request.timeout / 10))
        with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True, hash_seed=start) as worker:
            return worker.call(_ask, request, start, patience=patience, timeout=request.timeout)


def _ask(request: _Request, start: int) -> _Result:
    """Runs in the worker. Of a later start, only the first pass is wanted."""
    path, name, game, convention, timeout = request
    seats, began, generators = convention.wanted_seats, time.monotonic(), Generators()
    with generators.watched():
        generators.seed(start)  # so that a file which trains gives the same bot each time
        undrawn = generators.fingerprint()
        module, notes = _imported(path)
        has_drawn, seconds = generators.fingerprint()[0] != undrawn[0], time.monotonic() - began
    name, bot = _bot_in(module, name)

    if isinstance(bot, type):
        namespaces = [vars(each) for each in dict.fromkeys([module, *_modules_beside(path)])]
        answers, reading = course_class.ask(bot, namespaces, game, convention, start)
        return _Result(answers, replace(reading, class_name=name), notes, has_drawn, seconds)
    function = Function(bot, game, convention)
    with function.ready(start):
        if start:
            answers = Answers({}, first_pass=walk.first_pass(function, game, seats))
        else:
            answers = walk.ask(
                function, game, seats, timeout - seconds, everywhere=convention.everywhere
            )
    reading = Reading(name + function.arguments, convention, unset=function.unset)
    return _Result(answers, reading, [*notes, *function.notes], has_drawn, seconds)


def _modules_beside(path: Path) -> list[ModuleType]:
    return list(modules_in(path.parent).values())


def _imported(path: Path) -> tuple[ModuleType, list[str]]:
    """The module, and notes on what was not run."""
    text = read_text(path, _MAX_MEGABYTES)
    sources = (each.read_bytes() for each in path.parent.rglob("*.py"))
    refuse_input_and_windows(b"".join([text.encode(), *sources]))
    sys.path.insert(0, str(path.parent))
    sys.argv = [path.name]
    module = new_module(path.stem.replace(".", "_").replace("__main__", "main"), path)
    sys.modules.setdefault(module.__name__, module)
    sys.modules["__main__"] = module  # where a pickle that the script once saved seeks its classes
    if path.suffix.lower() == ".ipynb":
        from tttlab.usercode.notebook import run_notebook  # IPython is slow to import

        left_out = run_notebook(text, module, str(path.parent))
        return module, [f"These commands were not run: {'; '.join(left_out)}"] * bool(left_out)
    linecache.cache[path.name] = (len(text), None, text.splitlines(keepends=True), path.name)
    try:
        exec(compile(text, path.name, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise PlayerError.of(error, "Importing it") from error
    return module, []


def _bot_in(module: ModuleType, name: str | None) -> tuple[str, Any]:
    """That of this name. With no name, its function `move`, or else its one course class."""
    own = {key: each for key, each in vars(module).items() if _is_defined_in(module, each)}
    classes = [key for key, each in own.items() if course_class.has_methods(each)]
    if name is None and not callable(getattr(module, "move", None)) and len(classes) != 1:
        if classes:
            raise InputError(
                f"It has several classes with field and reward: {', '.join(classes)}. Name one "
                f"after the file's name, as in {Path(module.__file__ or '').name}:{classes[-1]}."
            )
        raise InputError(f"It has no function move. Add one at its end:{ADAPTER}")
    name = name or ("move" if callable(getattr(module, "move", None)) else classes[0])
    try:
        bot = reduce(getattr, name.split("."), module)
    except AttributeError as error:
        raise InputError(
            f"It has no {name} once it is imported, which does not run its `__main__` part."
            + suggest(name, own)
        ) from error
    if not callable(bot) or (isinstance(bot, type) and not course_class.has_methods(bot)):
        raise InputError(
            f"{name} is neither a function nor a class with field and reward. Add a function that "
            f"asks it:{ADAPTER}"
        )
    return name, bot


def _is_defined_in(module: ModuleType, thing: object) -> bool:
    return callable(thing) and getattr(thing, "__module__", None) == module.__name__
