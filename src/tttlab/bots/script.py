"""Runs a user's script or notebook, one statement at a time, as far as it goes without a person."""

import __future__

import ast
import builtins
import json
import linecache
import math
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from tttlab.bots.leash import Leash, Stopped
from tttlab.bots.reading import Unreadable
from tttlab.bots.roles import UNSET, is_unasked
from tttlab.bots.scenery import Scenery
from tttlab.formats.text import read_text
from tttlab.worker import PlayerError, attempt

SUFFIXES = (".py", ".ipynb")
MAX_MEGABYTES = 20
_DEFINITIONS = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Import,
    ast.ImportFrom,
    ast.Assign,
    ast.AnnAssign,
)


def source_of(path: Path) -> str:
    """A notebook's is that of its code cells, without the lines for IPython or the shell."""
    text = read_text(path, MAX_MEGABYTES)
    if path.suffix.lower() != ".ipynb":
        return text
    try:
        cells = [
            "".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Unreadable("it is no Jupyter notebook of version 4").about(path) from error
    python = [cell for cell in cells if not re.match(r"\s*%%(?!time|capture)", cell)]
    return re.sub(r"(?m)^([ \t]*)(?:%+|!)[a-zA-Z].*", r"\1pass", "\n".join(python))


def _is_main_block(statement: ast.stmt) -> bool:
    test = ast.unparse(statement.test) if isinstance(statement, ast.If) else ""
    return "__name__" in test and "__main__" in test


class Script:
    def __init__(self, path: Path, leash: Leash) -> None:
        self._path, self._leash = path, leash
        text = source_of(path)
        linecache.cache[path.name] = (len(text), None, text.splitlines(keepends=True), path.name)
        try:
            self.tree = ast.parse(text, path.name)
        except SyntaxError as error:
            raise Unreadable(f"line {error.lineno} has a syntax error: {error.msg}") from error
        names = {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}
        starred = [name for name in names if name[0].isupper() and not hasattr(builtins, name)]
        self._scenery = Scenery([*starred, "mainloop", "messagebox"], leash.wait_for_person)

        module = ModuleType(path.stem if path.stem not in sys.modules else "bot")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module  # dataclasses and pickles look their module up
        sys.path.insert(0, str(path.parent))
        sys.argv = [path.name]
        self.globals = vars(module)
        self.globals.update(display=print, get_ipython=lambda: None)
        self.locals: dict[str, Any] = {}
        """The variables of the functions in which it was waiting."""
        self.mishaps: list[str] = []
        """What went wrong on the way, and may be why there is no player."""
        self._main = [statement for statement in self.tree.body if _is_main_block(statement)]
        self._run([statement for statement in self.tree.body if statement not in self._main])

    @property
    def variables(self) -> dict[str, Any]:
        return self.locals | {
            name: value for name, value in self.globals.items() if value is not UNSET
        }

    @property
    def has_more_to_run(self) -> bool:
        return bool(self._main)

    def run_main_block(self) -> bool:
        """Run what stands under `if __name__ == "__main__"`. False if nothing is left to run."""
        blocks, self._main = self._main, []
        sys.modules["__main__"] = sys.modules[self.globals["__name__"]]
        self._run([each for block in blocks if isinstance(block, ast.If) for each in block.body])
        return bool(blocks)

    def _run(self, statements: list[ast.stmt]) -> None:
        has_stopped = False
        for statement in statements:
            if has_stopped and not isinstance(statement, _DEFINITIONS):
                continue
            try:
                attempt(lambda: f"Running {self._path.name}", self._execute, statement)
            except Stopped as stop:
                has_stopped = True
                self._keep_locals(stop)
            except PlayerError as error:
                has_stopped |= self._is_stop(error, statement, has_stopped)
        if has_stopped:
            stores = (n for n in ast.walk(self.tree) if isinstance(n, ast.Name))
            names = {node.id for node in stores if isinstance(node.ctx, ast.Store)}
            self.globals.update(dict.fromkeys(filter(is_unasked, names - {*self.globals}), UNSET))
            self._scenery.add_widgets(self.globals, names)

    def _is_stop(self, error: PlayerError, statement: ast.stmt, has_stopped: bool) -> bool:
        """Raise the error, unless the bot may be whole in spite of it."""
        cause = error.__cause__
        if isinstance(cause, ImportError) and isinstance(statement, ast.Import | ast.ImportFrom):
            self.mishaps.append(f"Line {statement.lineno} failed: {cause}.")
            return False
        if isinstance(cause, SystemExit) and not cause.code:
            self.mishaps.append(f"It exits in line {statement.lineno}.")
        # After a stop, and among stand-ins for a window, errors are of tttlab's making.
        elif not (has_stopped or self._scenery.has_window):
            raise PlayerError("\n".join([str(error), *self.mishaps])) from cause
        return True

    def _execute(self, statement: ast.stmt) -> None:
        future = __future__.annotations.compiler_flag * ("annotations" in self.globals)
        code = compile(ast.Module([statement], []), self._path.name, "exec", future, True)
        self._leash.run(math.inf, exec, code, self.globals)

    def _keep_locals(self, stop: Stopped) -> None:
        for frame, _ in traceback.walk_tb(stop.__traceback__):
            if frame.f_globals is self.globals:
                self.locals = dict(frame.f_locals) | self.locals
