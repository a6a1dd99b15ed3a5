"""What a script's text shows about a bot that it never called: its arguments and its mark."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from tttlab.usercode.bytecode import decisions_on
from tttlab.usercode.reach import Reach, is_users_object

_UNKNOWN = object()
_CHANGES_A_LIST = ("append", "remove", "pop", "add")


def _name_of(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _places_argument(function: ast.FunctionDef) -> bool:
    parameters = [parameter.arg for parameter in function.args.args]
    sets = (each for each in function.body if isinstance(each, ast.Assign))
    return any(
        isinstance(s.targets[0], ast.Subscript) and _name_of(s.value) in parameters for s in sets
    )


def _stepped(node: ast.AST) -> str | None:
    """The variable that a node counts up or down, or whose items it changes."""
    if isinstance(node, ast.AugAssign):
        return _name_of(node.target)
    if isinstance(node, ast.Attribute) and node.attr in _CHANGES_A_LIST:
        return _name_of(node.value)
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return _name_of(node.value) or _name_of(getattr(node.value, "value", node))
    return None


class CodeHints:
    def __init__(self, tree: ast.AST | None = None, variables: Mapping[str, Any] | None = None):
        self._nodes = list(ast.walk(tree)) if tree else []
        self._functions = [node for node in self._nodes if isinstance(node, ast.FunctionDef)]
        self.variables = variables or {}
        self.constants = [node.value for node in self._nodes if isinstance(node, ast.Constant)]
        stores = (n for n in self._nodes if isinstance(getattr(n, "ctx", None), ast.Store))
        self.changed = {name for name, n in Counter(map(_name_of, stores)).items() if n > 1}
        self.changed |= {_stepped(n) for n in self._nodes if not isinstance(n, ast.Subscript)}
        self.changed.discard(None)

    def defines(self, word: str) -> bool:
        return any(word in function.name.lower() for function in self._functions)

    def counts_marks(self, name: str) -> bool:
        """Whether it starts at 0, and goes up only in a function that places either mark."""
        steps = [n for n in self._nodes if isinstance(n, ast.AugAssign) and _stepped(n) == name]
        sets = [node for node in self._nodes if isinstance(node, ast.Assign)]
        starts = {ast.unparse(each.value) for each in sets if _name_of(each.targets[0]) == name}
        if starts != {"0"} or [ast.unparse(step)[-4:] for step in steps] != ["+= 1"]:
            return False
        return any(steps[0] in each.body and _places_argument(each) for each in self._functions)

    def has_attributes(self, name: str) -> bool:
        """Whether the script takes a variable of this name for an object, as in `player.mark`."""
        attributes = (node for node in self._nodes if isinstance(node, ast.Attribute))
        return any(
            _name_of(each.value) == name and not hasattr(str, each.attr) for each in attributes
        )

    def _value(self, node: ast.expr, known: Mapping[str, Any]) -> Any:
        """The value of a constant, or of a name that keeps its value."""
        if (name := _name_of(node)) is not None:
            return known.get(name, _UNKNOWN) if name not in self.changed else _UNKNOWN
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
        bodies = [each for each in self._functions if each.name == function]
        inner = {id(node) for body in bodies for node in ast.walk(body)}
        calls = (node for node in self._nodes if isinstance(node, ast.Call))
        return [call for call in calls if _name_of(call.func) == function and id(call) not in inner]

    def arguments(self, function: str, index: int, parameter: str) -> list[Any]:
        """The fixed values that the script passes for a parameter. If some vary, only objects."""
        values = []
        for call in self._calls(function):
            named = [each.value for each in call.keywords if each.arg == parameter]
            for node in named or call.args[index : index + 1]:
                values.append(self._value(node, self.variables))
        distinct = list({id(value): value for value in values}.values())
        if id(_UNKNOWN) in map(id, values):
            return list(filter(is_users_object, distinct))
        return distinct

    def _placings(self, function: str) -> Iterator[ast.stmt]:
        """The statements that call it, and those after them that use its answer."""
        calls = set(map(id, self._calls(function)))
        simple = [n for n in self._nodes if isinstance(n, ast.Assign | ast.Expr)]
        for statement in simple:
            if not calls & set(map(id, ast.walk(statement))):
                continue
            yield statement
            targets = [
                t for t in getattr(statement, "targets", []) if not isinstance(t, ast.Subscript)
            ]
            answer = {_name_of(node) for t in targets for node in ast.walk(t)} - {None, "self"}
            after = [n for n in simple if 0 < n.lineno - statement.lineno <= 4]
            for later in sorted(after, key=lambda node: node.lineno):
                if answer & set(map(_name_of, ast.walk(later))):
                    if answer & {_name_of(each) for each in getattr(later, "targets", [])}:
                        break  # the name now holds something else, such as the person's move
                    yield later

    def own_mark(self, function: str, reach: Reach, pair: tuple[Any, Any]) -> Any:
        """The one of two marks that the script places with the function's answer, or None."""
        known = {**self.variables, **{each.name: each.value for each in reach.variables}}
        placed = []
        for statement in self._placings(function):
            value = statement.value  # type: ignore[attr-defined]
            if not isinstance(value, ast.Call) or _name_of(value.func) not in (function, "print"):
                placed += [self._value(node, known) for node in getattr(value, "args", [value])]
        marks = [m for m in pair if any(type(v) is type(m) and v == m for v in placed)]
        return marks[0] if len(marks) == 1 else None

    def game_state(self, reach: Reach) -> set[str]:
        """The variables that the bot decides on, and that other code counts or fills."""
        lines = {(code.co_name, code.co_firstlineno) for code in reach.codes}
        bodies = [each for each in self._functions if (each.name, each.lineno) in lines]
        own = {id(node) for body in bodies for node in ast.walk(body)}
        stepped = {_stepped(node) for node in self._nodes if id(node) not in own}
        for first in (each.body[0] for each in bodies if each.name == reach.codes[0].co_name):
            if isinstance(first, ast.Assign) and ast.unparse(first.value) == "[]":
                stepped.discard(_name_of(first.targets[0]))  # it begins with an empty one
        return {
            each.name
            for each in reach.variables
            if each.name in stepped
            and isinstance(each.value, int | list | set)
            and decisions_on([each.name], reach.codes)
        }
