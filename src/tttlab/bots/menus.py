"""What a person might answer where a script waits, going by what its code does with the answer."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from tttlab.bots.clues import name_of

_LEAVING = ("q", "quit", "exit")
_TAKES_ENTER = re.compile(r"^input\(|default|press enter|\) or ", re.IGNORECASE)
_NUMBER_OF_GAMES = re.compile(r"\b[1-9]\d*000\b")


def _names(node: ast.AST) -> set[str]:
    return {name for name in map(name_of, ast.walk(node)) if name and name != "self"}


def _branches(scope: ast.AST, names: set[str]) -> Iterator[tuple[ast.AST, Any]]:
    """Each test of one of these names, with what it leads to. A range is a test of a field."""
    for node in ast.walk(scope):
        if isinstance(node, ast.Match) and names & _names(node.subject):
            yield from ((case.pattern, case.body) for case in node.cases)
        elif isinstance(node, ast.If | ast.While | ast.IfExp):
            is_range = re.search("[<>]", ast.unparse(node.test))
            if names & _names(node.test) and not is_range:
                yield node.test, node.body


def likely_answers(tree: ast.Module, line: int) -> list[str]:
    """Training comes after playing, which may load a saved table, and before playing again."""
    around = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    if not around:
        return []
    prompt = getattr(around[-1], "test", around[-1])
    scope = next((node for node in around[::-1] if isinstance(node, ast.FunctionDef)), tree)
    names = {name for target in getattr(prompt, "targets", []) for name in _names(target)}
    trains = {
        str(each.value): bool(re.search(r"train\w*\(", ast.unparse(body), re.IGNORECASE))
        for test, body in (_branches(scope, names) if names else _branches(around[-1], {"input"}))
        for each in ast.walk(test)
        if isinstance(each, ast.Constant) and type(each.value) in (str, int)
    }
    playing = [answer for answer in trains if not trains[answer] and answer not in _LEAVING]
    training = [answer for answer in trains if trains[answer]]
    text = ast.unparse(prompt)
    suggested = [""] * bool(_TAKES_ENTER.search(text)) or _NUMBER_OF_GAMES.findall(text)[:1]
    return [*suggested, *playing, *training, *(playing if training else ())]
