"""A user's script or notebook, and how far it must be run to have a player."""

import ast
import builtins
import json
import linecache
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tttlab.bots.dice import Dice
from tttlab.bots.leash import Leash
from tttlab.bots.menus import likely_answers
from tttlab.bots.reach import Reach
from tttlab.bots.reading import Unreadable
from tttlab.bots.scenery import Scenery
from tttlab.bots.script_run import ScriptRun
from tttlab.formats.text import read_text
from tttlab.usercode import PlayerError

SUFFIXES = (".py", ".ipynb")
MAX_MEGABYTES = 20
_MOST_RESTARTS, _MOST_ANSWERS = 6, 2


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
            self._tree = ast.parse(text, path.name)
        except SyntaxError as error:
            message = f"line {error.lineno} has a syntax error: {error.msg}"
            raise Unreadable(message, needs_glue=False) from error
        uses = [node for node in ast.walk(self._tree) if isinstance(node, ast.Name)]
        own = {use.id for use in uses if isinstance(use.ctx, ast.Store)} | {*dir(builtins)}
        starred = {use.id for use in uses if use.id[0].isupper()} - own
        self._scenery = Scenery([*starred, "mainloop", "messagebox"], leash.wait_for_person)
        sys.path.insert(0, str(path.parent))
        sys.argv = [path.name]
        blocks = [each for each in self._tree.body if _is_main_block(each)]
        self._main = [each for block in blocks if isinstance(block, ast.If) for each in block.body]

    def top_level(self, answers: Sequence[str] = ()) -> ScriptRun:
        run = ScriptRun(self._path, self._tree, self._scenery, self._leash, answers)
        run.execute([each for each in self._tree.body if not _is_main_block(each)])
        run.has_main_to_run = bool(self._main)
        return run

    def _with_main_block(self, run: ScriptRun) -> ScriptRun:
        sys.modules["__main__"] = run.module
        run.has_main_to_run = False
        run.execute(self._main)
        return run

    def stages(self) -> Iterator[ScriptRun]:
        """Run it a little further each time. Most players are there before any training."""
        run = self.top_level()
        with Dice(Reach([])).borrowed():  # so that the main block trains as if nobody had looked
            yield run
        try:
            if self._main:
                yield self._with_main_block(run)
        except PlayerError as crash:
            run.crash = f"Its main block fails with {crash.__cause__!r}."
            run.mishaps.append(str(crash))
            return
        if run.spent_locals:
            run.locals = run.spent_locals | run.locals
            yield run
        untried = [[answer] for answer in likely_answers(self._tree, run.waits_at)]
        for _ in range(_MOST_RESTARTS):
            if not untried:
                break
            with suppress(PlayerError):  # that answer was no good
                yield (run := self._with_main_block(self.top_level(untried.pop(0))))
                if len(run.answers) < _MOST_ANSWERS:
                    following = likely_answers(self._tree, run.waits_at)[:1]
                    untried[:0] = [[*run.answers, answer] for answer in following]
