"""Makes a module for a user's file, and finds those that it imports from beside it."""

import ast
import os
import sys
from pathlib import Path
from types import ModuleType


def new_module(name: str, file: Path) -> ModuleType:
    """An empty module for `file`, which can import the files beside it."""
    module = ModuleType(name)
    module.__file__ = str(file)
    module.__package__ = name if file.name == "__init__.py" else name.rpartition(".")[0]
    if not module.__package__ and str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    return module


def imported_beside(source: str | bytes, folder: Path) -> list[Path]:
    """The files and packages in `folder` that this source imports, without running it."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names += [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
    parts = dict.fromkeys(part for name in names for part in name.split(".") if part.isidentifier())
    paths = (folder / name for part in parts for name in (f"{part}.py", part))
    return [path for path in paths if path.is_dir() or (path.suffix and path.is_file())]


def modules_in(folder: Path) -> dict[str, ModuleType]:
    """The imported modules whose source lies in `folder` or below it, by name."""
    found = {}
    for name, module in sorted(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if isinstance(file, str) and file.endswith(".py") and file.startswith(f"{folder}{os.sep}"):
            found[name] = module
    return found
