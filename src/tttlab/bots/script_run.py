"""One run of a script, a statement at a time, as far as it goes without a person."""

import __future__

import ast
import math
import random
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from tttlab.bots.leash import Leash, Stopped
from tttlab.bots.roles import UNSET, is_unasked
from tttlab.bots.scenery import Prop, Scenery
from tttlab.usercode import PlayerError, attempt, tell

_DEFINITIONS = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Import,
    ast.ImportFrom,
    ast.Assign,
    ast.AnnAssign,
)


class ScriptRun:
    def __init__(
        self, path: Path, tree: ast.Module, scenery: Scenery, leash: Leash, answers: Sequence[str]
    ) -> None:
        """Its first prompts get the `answers`."""
        self.tree, self.answers = tree, answers
        self._path, self._scenery, self._leash = path, scenery, leash
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002 - a script that trains gives the same bot each time
        self._untyped = list(answers)
        self.module = ModuleType(path.stem if path.stem not in sys.modules else "bot")
        sys.modules[self.module.__name__] = self.module  # dataclasses and pickles look it up
        self._globals = vars(self.module)
        self._globals.update(__file__=str(path), display=print, get_ipython=Prop())
        self.locals: dict[str, Any] = {}
        """The variables of the functions in which it was waiting."""
        self.spent_locals: dict[str, Any] = {}
        """Those of the functions, such as main, that the top level has called to their end."""
        self.has_main_to_run = False
        self.waits_at = 0
        """The line of the first prompt that got no answer."""
        self.crash = ""
        """The error that cut it short, perhaps before all its training."""
        self.mishaps: list[str] = []
        """What went wrong on the way, and may be why there is no player."""

    @property
    def variables(self) -> dict[str, Any]:
        """The globals come first, so that an object goes by the name that a user would give."""
        found = {name: value for name, value in self._globals.items() if value is not UNSET}
        return found | {name: value for name, value in self.locals.items() if name not in found}

    def execute(self, statements: list[ast.stmt]) -> None:
        tell((f"Running {self._path.name}", 0.0))
        has_stopped = False
        for statement in statements:
            if has_stopped and not isinstance(statement, _DEFINITIONS):
                continue
            try:
                attempt(lambda: f"Running {self._path.name}", self._execute_one, statement)
            except Stopped as stop:
                has_stopped, line = True, self._keep_locals(stop)
                self.waits_at = self.waits_at or line
            except PlayerError as error:
                has_stopped |= self._is_stop(error, statement, has_stopped)
        if has_stopped:
            stores = (n for n in ast.walk(self.tree) if isinstance(n, ast.Name))
            names = {node.id for node in stores if isinstance(node.ctx, ast.Store)}
            unset = filter(is_unasked, names - {*self._globals})
            self._globals.update(dict.fromkeys(unset, UNSET))
            self._scenery.add_widgets(self._globals, names)

    def _is_stop(self, error: PlayerError, statement: ast.stmt, has_stopped: bool) -> bool:
        """Raise the error, unless the bot may be whole in spite of it."""
        cause = error.__cause__ or error
        if isinstance(cause, ImportError) and isinstance(statement, ast.Import | ast.ImportFrom):
            self.mishaps.append(f"Line {statement.lineno} failed: {cause}.")
            return False
        if has_stopped:  # so the error is of tttlab's making
            return True
        if isinstance(cause, SystemExit) and not cause.code:
            self.mishaps.append(f"It exits in line {self._keep_locals(cause)}.")
        elif self._scenery.is_to_blame(cause):
            self.crash = f"It stops in line {self._keep_locals(cause)}: {cause!r}."
            self.mishaps.append(self.crash)
        else:
            raise PlayerError("\n".join([str(error), *self.mishaps])) from cause
        return True

    def _execute_one(self, statement: ast.stmt) -> None:
        future = __future__.annotations.compiler_flag * ("annotations" in self._globals)
        code = compile(ast.Module([statement], []), self._path.name, "exec", future, True)
        called: list[FrameType] = []

        def keep_first_call(frame: FrameType, *_: object) -> None:
            if frame.f_globals is self._globals and frame.f_code is not code:
                called.append(frame)
                sys.setprofile(None)

        self._leash.typed = self._untyped
        sys.setprofile(keep_first_call if isinstance(statement, ast.Expr) else None)
        try:
            self._leash.run(math.inf, exec, code, self._globals)
        finally:
            sys.setprofile(None)
            self._leash.typed = []
        for frame in called:
            self.spent_locals |= frame.f_locals

    def _keep_locals(self, stop: BaseException) -> int:
        """Return the line at which it stopped."""
        line = 0
        for frame, number in traceback.walk_tb(stop.__traceback__):
            if frame.f_globals is self._globals:
                self.locals, line = dict(frame.f_locals) | self.locals, number
        return line
