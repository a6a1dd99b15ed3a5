"""The files that hold the code behind a result, and digests of them."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tttlab.loop.ingredients import Ingredients
from tttlab.usercode.loading import imported_beside

PACKAGE = Path(__file__).resolve().parents[1]
_LEARNING_FOLDERS = ("game", "agents", "loop", "exact", "course", "training")


def outside_files(*classes: object) -> list[Path]:
    """The files outside tttlab that hold these classes' code, and those they import from beside."""
    functions = Ingredients(classes).functions
    return with_neighbours(map(Path, {each.__code__.co_filename for each in functions}))


def with_neighbours(starts: Iterable[Path]) -> list[Path]:
    """Those of these files that lie outside tttlab, and all that they import from beside them."""
    pending = [file.resolve() for file in starts]
    files = set()
    while pending:
        file = pending.pop()
        if file not in files and PACKAGE not in file.parents and file.is_file():
            files.add(file)
            pending += imported_beside(file.read_bytes(), file.parent)
    return sorted(files)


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
