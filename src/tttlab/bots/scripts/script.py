"""A user's script or notebook, run a statement at a time, and again from where its game begins."""

import __future__

import ast
import asyncio
import builtins
import inspect
import linecache
import math
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from tttlab.bots.reading import Unreadable
from tttlab.bots.scripts.boards import marks_on, paths
from tttlab.bots.scripts.watch import Watch
from tttlab.formats.text import read_text
from tttlab.usercode import PlayerError, tell
from tttlab.usercode.loading import modules_in, new_module
from tttlab.usercode.notebook import Shell, script_of
from tttlab.usercode.reach import Reach, is_users_file
from tttlab.usercode.rng_state import Generators
from tttlab.usercode.state import State
from tttlab.usercode.stubs import Stub, Stubs
from tttlab.usercode.time_limit import FAILURES, Overrun, Stopped, TimeLimit

SUFFIXES = (".py", ".ipynb")
MAX_MEGABYTES = 20
_IMPORTS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, *_IMPORTS)
_MANY_CALLS = 200
_SLOW = 0.05  # seconds, for a statement that is not worth running again


def source_of(path: Path) -> str:
    text = read_text(path, MAX_MEGABYTES)
    if path.suffix.lower() != ".ipynb":
        return text
    try:
        return script_of(text)
    except ValueError as error:
        raise Unreadable("it is no Jupyter notebook of version 4").about(path) from error


def _times_of_files(folder: Path) -> set[tuple[str, int]]:
    return {(each.name, each.stat().st_mtime_ns) for each in folder.iterdir() if each.is_file()}


class _Statement(NamedTuple):
    node: ast.stmt
    code: CodeType
    is_main: bool  # it stands under `if __name__ == "__main__":`


def _statements(tree: ast.Module, file: str) -> list[_Statement]:
    found, flags = [], ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            flags |= __future__.annotations.compiler_flag
        test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
        is_main = test in ("__name__ == '__main__'", "'__main__' == __name__")
        for each in node.body if isinstance(node, ast.If) and is_main else [node]:
            code = compile(ast.Module([each], []), file, "exec", flags, dont_inherit=True)
            found.append(_Statement(each, code, is_main))
    return found


class _Start(NamedTuple):
    """All that is needed to run the script again from one of its statements."""

    number: int  # of that statement
    state: State
    generators: bytes
    window: dict[str, Any]
    modules: set[str]


class Script:
    def __init__(self, path: Path, limit: TimeLimit) -> None:
        self.name, self.limit, self.watch = path.name, limit, Watch()
        text = source_of(path)
        linecache.cache[path.name] = (len(text), None, text.splitlines(keepends=True), path.name)
        try:
            self.tree = ast.parse(text, path.name)
            self._statements = _statements(self.tree, path.name)
        except SyntaxError as error:
            message = f"line {error.lineno} has a syntax error: {error.msg}"
            raise Unreadable(message, needs_glue=False) from error
        uses = [node for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        own = {use.id for use in uses if isinstance(use.ctx, ast.Store)} | {*dir(builtins)}
        self._stubs = Stubs({use.id for use in uses if use.id[0].isupper()} - own)

        self._folder, self._shell = path.parent, Shell()
        self._files = _times_of_files(path.parent)
        sys.path.insert(0, str(path.parent))
        sys.argv = [path.name]
        sys.modules["__main__"] = new_module("__main__", path)
        self.globals = vars(sys.modules["__main__"])
        self.globals.update(display=print, get_ipython=self._shell, __package__=None)
        self._generators = Generators()
        self._generators.seed(0)  # a script that trains gives the same bot each time
        self._start = self._start_at(0)
        self._modules: list[dict[str, Any]] = []

        self.has_prompted = self.offers_training = False
        self.frames: list[FrameType] = []
        """Those in which it last waited or stopped, and of what the top level has called."""
        self.ending: BaseException | None = None
        self.mishaps: list[str] = []
        """The imports that failed, which may be why there is no player."""
        self._last = 0
        self._began = self._now()

    @property
    def variables(self) -> dict[str, Any]:
        """The globals come first, so that an object goes by the name that a user would give."""
        found = dict(self.globals)
        for frame in reversed(self.frames):
            found = dict(frame.f_locals) | found
        return {name: found[name] for name in (*self.globals, *found)}

    def reach(self) -> Reach:
        """All that any of its statements can reach."""
        top_level = [FunctionType(each.code, self.globals) for each in self._statements]
        return Reach([*top_level, Stub.window.buttons], homes=[self.globals])

    def _start_at(self, index: int) -> _Start:
        window = {
            name: list(each) for name, each in vars(Stub.window).items() if type(each) is list
        }
        modules = set(modules_in(self._folder))
        return _Start(index, State(self.reach()), self._generators.state(), window, modules)

    def run(self, seed: int | None = None, *, keeps_caches: bool = False) -> None:
        """Run it until it ends or is stopped. What came before its first prompt, and was either
        slow or a definition, runs only once. Without a `seed` it draws as it did at first.
        """
        self._go_to_start(seed, keeps_caches=keeps_caches)
        is_first_run, has_defined = not self.has_prompted, True
        is_slow = has_imported = False
        for number in range(self._start.number, len(self._statements)):
            self._last, statement = number, self._statements[number]
            if isinstance(statement.node, _DEFINITIONS):
                has_defined = True
                has_imported |= isinstance(statement.node, _IMPORTS)
            else:
                if has_imported:
                    self._modules = [vars(each) for each in modules_in(self._folder).values()]
                if has_defined or is_first_run:
                    self.install_watch()
                if not self.has_prompted and (is_slow or has_defined):
                    self._move_start(number, is_slow=is_slow)
                is_slow = has_defined = has_imported = False
            if is_first_run:
                tell((f"Running {self.name}", 0.0))
            began = time.process_time()
            if not self._execute(statement):
                return
            is_slow |= time.process_time() - began > _SLOW

    def _go_to_start(self, seed: int | None, *, keeps_caches: bool) -> None:
        start = self._start
        if keeps_caches:
            start.state.restore_but_caches()
        else:
            start.state.restore()
        for name, items in start.window.items():
            getattr(Stub.window, name)[:] = items
        if any(isinstance(each.node, _IMPORTS) for each in self._statements[start.number :]):
            for name in modules_in(self._folder).keys() - start.modules:
                del sys.modules[name]
        if seed is None:
            self._generators.set_state(start.generators)
        else:
            self._generators.seed(seed)
        self.ending, self.frames, self._began = None, [], self._now()

    def _move_start(self, number: int, *, is_slow: bool) -> None:
        """A draw may decide how it plays, so only one that is part of training is left behind."""
        has_drawn, _ = self.since_start()
        has_opened = any(len(marks_on(value) or ()) == 1 for _, value in paths(self.globals))
        if not has_drawn or (is_slow and not has_opened):
            self._start, self._began = self._start_at(number), self._now()

    def _now(self) -> tuple[float, int]:
        return time.process_time(), self.watch.calls

    def since_start(self) -> tuple[bool, bool]:
        """Whether what would be run again has drawn random numbers, and has done much work."""
        has_drawn = self._generators.state() != self._start.generators
        seconds, calls = self._began
        is_long = (
            time.process_time() - seconds > 2 * _SLOW or self.watch.calls - calls > _MANY_CALLS
        )
        return has_drawn, is_long

    def install_watch(self) -> None:
        self.watch.install([self.globals, *self._modules])

    def _execute(self, statement: _Statement) -> bool:
        """Return whether the script goes on."""

        def keep_first_call(frame: FrameType, *_: object) -> None:
            if frame.f_globals is self.globals and frame.f_code is not statement.code:
                self.frames.append(frame)
                sys.setprofile(None)

        run: Callable[[], Any] = FunctionType(statement.code, self.globals)
        sys.setprofile(keep_first_call if isinstance(statement.node, ast.Expr) else None)
        try:
            if statement.code.co_flags & inspect.CO_COROUTINE:
                self.limit.run(math.inf, asyncio.run, run())
            else:
                self.limit.run(math.inf, exec, statement.code, self.globals)
        except FAILURES as error:
            if isinstance(error, ImportError) and isinstance(statement.node, _IMPORTS):
                self.mishaps.append(f"Line {statement.node.lineno} failed: {error}.")
                return True
            self.ending = self.ending or error
            frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
            self.frames += [each for each in frames if is_users_file(each.f_code.co_filename)]
            return False
        finally:
            sys.setprofile(None)
        return True

    def finish(self) -> None:
        """Run the definitions that it did not get to.

        Raise a PlayerError if it has failed by itself, and not just in its main block.
        """
        self.watch.keep_to(set())
        is_fatal = self._has_crashed and not self._statements[self._last].is_main
        if self.ending and is_fatal and not self._stubs.is_to_blame(self.ending):
            advice = "\n".join(self.mishaps)
            raise PlayerError.of(self.ending, f"Running {self.name}", advice) from self.ending
        for statement in self._statements[self._last + 1 :]:
            if isinstance(statement.node, (*_DEFINITIONS, ast.Assign, ast.AnnAssign)):
                self._execute(statement)
        self._modules = [vars(each) for each in modules_in(self._folder).values()]
        self.install_watch()  # for the memo

    @property
    def _has_crashed(self) -> bool:
        error = self.ending
        is_orderly = isinstance(error, Stopped | None) or (
            isinstance(error, SystemExit) and not error.code
        )
        return not is_orderly and not self.has_prompted

    def saved_files(self) -> list[str]:
        return sorted(name for name, _ in _times_of_files(self._folder) - self._files)

    def notes(self, *, is_learner: bool) -> list[str]:
        """On all that was left out, and may have trained the bot. Half a training is refused."""
        if is_learner and isinstance(self.ending, Overrun):
            raise Unreadable(
                "it was stopped minutes after a prompt, perhaps while it trained. Have it train "
                "before its first prompt, or grade its saved table",
                needs_glue=False,
            )
        notes = [f"This was not run: {line}" for line in self._shell.not_run]
        if self._has_crashed:
            last = self._statements[self._last]
            where = "Its main block" if last.is_main else f"Line {last.node.lineno}"
            notes.append(f"{where} fails with {self.ending!r}. It is graded as it was before that.")
        own = {name for name, each in self.globals.items() if not isinstance(each, Stub)}
        for node, code, _ in self._statements[self._last + 1 :] if is_learner else ():
            has_call = any(isinstance(each, ast.Call) for each in ast.walk(node))
            if has_call and not isinstance(node, _DEFINITIONS) and own & set(code.co_names):
                source = ast.unparse(node).splitlines()[0]
                return [*notes, f"It was stopped before line {node.lineno}: {source}"]
        return notes
