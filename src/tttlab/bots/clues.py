"""What the rest of a script shows about its bot: how it is called, and which mark it places."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from tttlab.bots.learnt import is_large
from tttlab.bots.reach import Reach, is_users

MACHINE = re.compile(r"(^|_)(ai|bot|comp|computer|cpu|machine)(_?(player|mark|symbol|letter))?$")
_PROGRESS = re.compile(
    "move|turn|count|round|step|ply|filled|left|remain|first|taken|pos|last|prev"
)
_TALLY = re.compile("score|win|won|los|draw|tie|point|game|episode|node|call")
_TRAINING = re.compile("^_?(train|learn|update_?q)")
_STEP_SIZE = re.compile("^(alpha|lr|learning_?rate|step_?size)$")
_UNKNOWN = object()


def name_of(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _set_afresh(node: ast.AST) -> list[ast.expr]:
    """What a statement assigns to, unless it only raises a flag or counts."""
    if not isinstance(node, ast.Assign) or isinstance(node.value, ast.Constant | ast.BinOp):
        return []
    return [each for target in node.targets for each in getattr(target, "elts", [target])]


def _places_argument(function: ast.FunctionDef) -> bool:
    parameters = [parameter.arg for parameter in function.args.args]
    sets = (each for each in function.body if isinstance(each, ast.Assign))
    return any(
        isinstance(s.targets[0], ast.Subscript) and name_of(s.value) in parameters for s in sets
    )


class Clues:
    def __init__(self, tree: ast.AST | None = None, variables: Mapping[str, Any] | None = None):
        self._nodes = list(ast.walk(tree)) if tree else []
        self.variables = variables or {}
        self.constants = [node.value for node in self._nodes if isinstance(node, ast.Constant)]
        stores = (n for n in self._nodes if isinstance(getattr(n, "ctx", None), ast.Store))
        self._changed = {name for name, n in Counter(map(name_of, stores)).items() if n > 1}
        for node in self._nodes:
            if isinstance(node, ast.Attribute) and node.attr in ("append", "remove", "pop", "add"):
                self._changed.add(name_of(node.value))

    def is_changed(self, name: str) -> bool:
        return name in self._changed

    @property
    def trains(self) -> bool:
        functions = (node for node in self._nodes if isinstance(node, ast.FunctionDef))
        return any(_TRAINING.search(function.name.lower()) for function in functions)

    @cached_property
    def has_step_size(self) -> bool:
        names = {name.lower() for name in map(name_of, self._nodes) if name}
        return any(map(_STEP_SIZE.search, names - ({"alpha"} if "beta" in names else set())))

    def written_elsewhere(self, reach: Reach) -> set[str | None]:
        """The lists into which code other than the bot's writes, such as the person's turn."""
        own = {id(node) for body in self._bodies(reach) for node in ast.walk(body)}
        stores = (n for n in self._nodes if isinstance(n, ast.Subscript) and id(n) not in own)
        written = (node for node in stores if isinstance(node.ctx, ast.Store))
        return {
            name_of(node.value) or name_of(getattr(node.value, "value", node)) for node in written
        }

    def _bodies(self, reach: Reach) -> list[ast.FunctionDef]:
        lines = {(each.__name__, each.__code__.co_firstlineno) for each in reach.functions}
        functions = (node for node in self._nodes if isinstance(node, ast.FunctionDef))
        return [body for body in functions if (body.name, body.lineno) in lines]

    @cached_property
    def _counts(self) -> list[ast.AugAssign]:
        steps = (node for node in self._nodes if isinstance(node, ast.AugAssign))
        return [step for step in steps if getattr(step.value, "value", None) == 1]

    def counts_marks(self, name: str) -> bool:
        """Whether it starts at 0, and goes up only in a function that places either mark."""
        steps = [s for s in self._counts if name_of(s.target) == name and isinstance(s.op, ast.Add)]
        sets = [node for node in self._nodes if isinstance(node, ast.Assign)]
        starts = {ast.unparse(each.value) for each in sets if name_of(each.targets[0]) == name}
        if starts != {"0"} or len(steps) != 1:
            return False
        functions = (node for node in self._nodes if isinstance(node, ast.FunctionDef))
        return any(steps[0] in each.body and _places_argument(each) for each in functions)

    def has_attributes(self, name: str) -> bool:
        """Whether the script takes a variable of this name for an object, as in `player.mark`."""
        attributes = (node for node in self._nodes if isinstance(node, ast.Attribute))
        return any(
            name_of(each.value) == name and not hasattr(str, each.attr) for each in attributes
        )

    def _value(self, node: ast.expr, known: Mapping[str, Any]) -> Any:
        """The value of a constant, or of a name that keeps its value."""
        if (name := name_of(node)) is not None:
            return known.get(name, _UNKNOWN) if not self.is_changed(name) else _UNKNOWN
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError):
            return _UNKNOWN

    def cells_written(self) -> list[Any]:
        """What the script puts into lists, as in `board[n] = "O"`. The commonest come first."""
        values = (
            self._value(node.value, self.variables)
            for node in self._nodes
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript)
        )
        cells = Counter(each for each in values if type(each) in (str, int) and len(str(each)) < 20)
        return [cell for cell, _ in cells.most_common(4)]

    def _calls(self, function: str) -> list[ast.Call]:
        """Its calls, but for those in its own body."""
        bodies = [n for n in self._nodes if isinstance(n, ast.FunctionDef) and n.name == function]
        inner = {id(node) for body in bodies for node in ast.walk(body)}
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        return [call for call in calls if name_of(call.func) == function and id(call) not in inner]

    def arguments(self, function: str, index: int, parameter: str) -> list[Any]:
        """The fixed values that the script passes for a parameter. If some vary, only objects."""
        values = []
        for call in self._calls(function):
            named = [each.value for each in call.keywords if each.arg == parameter]
            for node in named or call.args[index : index + 1]:
                values.append(self._value(node, self.variables))
        distinct = list({id(value): value for value in values}.values())
        if id(_UNKNOWN) in map(id, values):
            return [value for value in distinct if is_users(type(value))]
        return distinct

    def tables(self) -> dict[str, Any]:
        """The variables that are large enough to have been learnt, each under one name."""
        large = {
            id(value): name
            for name, value in self.variables.items()
            if not name.startswith("__") and is_large(value)
        }
        return {name: self.variables[name] for name in large.values()}

    def _placings(self, function: str) -> Iterator[ast.stmt]:
        """The statements that call it, and those after them that use its answer."""
        calls = set(map(id, self._calls(function)))
        simple = [n for n in self._nodes if isinstance(n, ast.Assign | ast.Expr)]
        for statement in simple:
            if not calls & set(map(id, ast.walk(statement))):
                continue
            yield statement
            targets = getattr(statement, "targets", [])
            answer = {
                name_of(n) for t in targets if not isinstance(t, ast.Subscript) for n in ast.walk(t)
            }
            answer -= {None, "self"}
            after = [n for n in simple if 0 < n.lineno - statement.lineno <= 4]
            for later in sorted(after, key=lambda node: node.lineno):
                if answer & set(map(name_of, ast.walk(later))):
                    if answer & {name_of(each) for each in getattr(later, "targets", [])}:
                        break  # the name now holds something else, such as the person's move
                    yield later

    def own_mark(self, function: str, reach: Reach, pair: tuple[Any, Any]) -> Any:
        """The one of two marks that the script places with the answer, or calls the computer's."""
        known = {**self.variables, **{each.name: each.value for each in reach.variables}}
        placed = []
        for statement in self._placings(function):
            value = getattr(statement, "value", None)
            is_placing = not isinstance(value, ast.Call) or name_of(value.func) not in (
                function,
                "print",
            )
            if is_placing and isinstance(value, ast.expr):
                placed += [self._value(n, known) for n in getattr(value, "args", [value])]
        named = [value for name, value in known.items() if MACHINE.search(name.lower())]
        for values in (placed, named):
            marks = [m for m in pair if any(type(v) is type(m) and v == m for v in values)]
            if marks:
                return marks[0] if len(marks) == 1 else None
        return None

    def game_state(self, reach: Reach) -> set[str]:
        """Variables that change as a game goes on, and on which the bot's code decides."""
        used: set[str | None] = set()
        scratch: set[str | None] = set()  # what the bot itself sets before it looks
        for body in self._bodies(reach):
            for node in ast.walk(body):
                if body.name == reach.functions[0].__name__:
                    scratch.update(map(name_of, _set_afresh(node)))
                for part in (getattr(node, each, None) for each in ("test", "iter", "slice")):
                    used.update(map(name_of, ast.walk(part)) if part else ())
                if isinstance(node, ast.Compare):
                    used.update(map(name_of, ast.walk(node)))
        counters = {name_of(step.target) for step in self._counts}
        return {
            each.name
            for each in reach.variables
            if each.name in (used - scratch) & self._changed & reach.reads
            and (
                _PROGRESS.search(each.name.lower())
                or (each.name in counters and not _TALLY.search(each.name.lower()))
            )
            and isinstance(each.value, int | list | set | tuple | None)
        }
