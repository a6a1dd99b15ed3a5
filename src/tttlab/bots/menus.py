"""What a person might answer where a script waits, going by what its code does with the answer."""

import ast
import re
from collections.abc import Iterator

_LEAVING = ("q", "quit", "exit")
_TAKES_ENTER = re.compile(r"default|press enter|\) or ", re.IGNORECASE)
_NUMBER_OF_GAMES = re.compile(r"\b[1-9]\d*000\b")


def _names(node: ast.AST) -> set[str]:
    names = (getattr(each, "id", None) or getattr(each, "attr", None) for each in ast.walk(node))
    return {name for name in names if name and name != "self"}


def _choices(scope: ast.AST, names: set[str]) -> Iterator[tuple[str, bool]]:
    """What any of these names is tested for, and whether that leads to training."""
    for node in ast.walk(scope):
        if isinstance(node, ast.Match) and names & _names(node.subject):
            branches = [(case.pattern, case.body) for case in node.cases]
        elif isinstance(node, ast.If | ast.While) and names & _names(node.test):
            is_range = re.search("[<>]", ast.unparse(node.test))  # it asks for a field
            branches = [] if is_range else [(node.test, node.body)]  # type: ignore[list-item]
        else:
            continue
        for test, body in branches:
            trains = any("train" in name.lower() for each in body for name in _names(each))
            constants = (each.value for each in ast.walk(test) if isinstance(each, ast.Constant))
            yield from ((str(each), trains) for each in constants if type(each) in (str, int))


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
    choices = dict(_choices(scope, names) if names else _choices(around[-1], {"input"}))
    playing, training = (
        [answer for answer in choices if choices[answer] == trains and answer not in _LEAVING]
        for trains in (False, True)
    )
    text = ast.unparse(prompt)
    suggested = [""] * bool(_TAKES_ENTER.search(text)) or _NUMBER_OF_GAMES.findall(text)[:1]
    return [*suggested, *playing, *training, *(playing if training else ())]
