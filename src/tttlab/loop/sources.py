"""Which code a function or an agent depends on, and a digest of it."""

import ast
import hashlib
import inspect
import sys
from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

PACKAGE = Path(__file__).resolve().parents[1]
_LEARNING_FOLDERS = ("game", "agents", "loop", "exact", "training")
_KNOWN_TO_NUMBA = {"numpy", "numba", *sys.stdlib_module_names}


def _is_own_function(value: object) -> bool:
    module = getattr(value, "__module__", None) or ""
    return isinstance(value, FunctionType) and module.partition(".")[0] not in _KNOWN_TO_NUMBA


def methods(cls: type) -> dict[str, FunctionType]:
    return {
        name: member
        for name, member in inspect.getmembers(cls, _is_own_function)
        if not name.startswith("__")
    }


def _named_by(function: FunctionType) -> list[object]:
    """The globals that a function names, and what it takes from modules among them."""
    names = function.__code__.co_names
    found = [function.__globals__[name] for name in names if name in function.__globals__]
    modules = [vars(value) for value in found if isinstance(value, ModuleType)]
    return found + [module[name] for module in modules for name in names if name in module]


def reachable(roots: Iterable[object]) -> tuple[list[FunctionType], list[type]]:
    """The functions, methods and NamedTuple classes that `roots` use, themselves included."""
    functions: list[FunctionType] = []
    classes: list[type] = []
    pending = list(roots)
    while pending:
        item = pending.pop()
        if isinstance(item, type) and hasattr(item, "_fields") and item not in classes:
            classes.append(item)
            pending += methods(item).values()
        elif isinstance(item, FunctionType) and _is_own_function(item) and item not in functions:
            functions.append(item)
            pending += _named_by(item)
    return functions, classes


def _imported_beside(file: Path) -> list[Path]:
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    return [file.parent / f"{name.rpartition('.')[2]}.py" for name in names]


@cache
def outside_files(*classes: Hashable) -> list[Path]:
    """The files outside tttlab that hold these classes' code, and those they import from beside."""
    pending = [Path(function.__code__.co_filename).resolve() for function in reachable(classes)[0]]
    files = set()
    while pending:
        file = pending.pop()
        if file not in files and PACKAGE not in file.parents and file.is_file():
            files.add(file)
            pending += _imported_beside(file)
    return sorted(files)


def constants(functions: Iterable[FunctionType]) -> list[object]:
    """The values that these functions name: numba builds them into the machine code."""
    named = (value for function in functions for value in _named_by(function))
    return [value for value in named if not (callable(value) or isinstance(value, ModuleType))]


def digest(contents: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for content in contents:
        total.update(hashlib.sha256(content).digest())
    return total.hexdigest()[:20]


def code_digest(files: Iterable[bytes]) -> str:
    """The same on every system, whatever its line endings."""
    return digest(file.replace(b"\r\n", b"\n") for file in files)


@cache
def learning_code_digest() -> str:
    """A digest of all of tttlab's code that can change a result."""
    files = [file for name in _LEARNING_FOLDERS for file in (PACKAGE / name).rglob("*.py")]
    return code_digest(file.read_bytes() for file in sorted(files, key=Path.as_posix))
