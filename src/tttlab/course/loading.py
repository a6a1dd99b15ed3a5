"""Loads a user's class, anew for every seed, with its random generators seeded."""

import importlib.util
import io
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tttlab.errors import SettingError, suggest
from tttlab.usercode import PlayerError, watching
from tttlab.usercode.loading import modules_in, new_module
from tttlab.usercode.rng_state import GENERATORS, seed_generator

_ON_MAIN = 'Put code that plays or trains under `if __name__ == "__main__":`.'


@dataclass(frozen=True)
class Source:
    file: Path
    code: bytes  # read once, so that an edit during a run changes nothing
    module_name: str
    class_name: str


def find_source(source: str) -> Source:
    place, _, class_name = source.rpartition(":")
    if not place or not class_name.isidentifier():
        raise SettingError(f"source must look like my_player.py:MyPlayer, not {source!r}.")
    if place.endswith(".ipynb"):
        raise SettingError(f"source is a notebook. Copy the class from {place} into a .py file.")
    if place.endswith(".py"):
        file = Path(place).expanduser().resolve()
        module_name = file.stem.replace(".", "_")
    else:
        try:
            spec = importlib.util.find_spec(place)
        except (ImportError, ValueError):
            spec = None
        if spec is None or spec.origin is None:
            raise SettingError(f"source names no module that can be imported: {place}.")
        file, module_name = Path(spec.origin), place
    try:
        return Source(file, file.read_bytes(), module_name, class_name)
    except OSError as error:
        raise SettingError(f"source cannot be read: {file}: {error.strerror}.") from error


def load_class(source: Source, seed: np.random.SeedSequence) -> tuple[type, list[dict[str, Any]]]:
    """Run the file as a new module. Return the class and the globals of the user's modules."""
    streams = np.random.default_rng(seed)
    _seed_globals(streams)
    module = new_module(source.module_name, source.file)
    before = dict(sys.modules)
    sys.modules.setdefault(source.module_name, module)  # dataclasses look their module up
    keyboard, sys.stdin = sys.stdin, io.StringIO()  # a leftover input() must fail, not wait
    try:
        with watching(f"Loading {source.file.name}"):
            exec(compile(source.code, source.file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        advice = "" if isinstance(error, SyntaxError | ImportError) else _ON_MAIN
        raise PlayerError.of(error, f"Loading {source.file.name}", advice) from error
    finally:
        sys.stdin = keyboard
        # Forgetting the modules beside it gives the next seed their state anew, too.
        beside = [
            name
            for name, each in modules_in(source.file.parent).items()
            if name not in before and Path(each.__file__ or "").parent == source.file.parent
        ]
        neighbours = [sys.modules.pop(name) for name in beside]

    namespaces = [vars(each) for each in dict.fromkeys([module, *neighbours])]
    _seed_globals(streams)
    for namespace in namespaces:
        for value in namespace.values():
            if isinstance(value, GENERATORS):
                seed_generator(value, int(streams.integers(2**32)))
    return _player_class(module, source), namespaces


def _player_class(module: ModuleType, source: Source) -> type:
    classes = {name: value for name, value in vars(module).items() if isinstance(value, type)}
    if source.class_name not in classes:
        raise SettingError(
            f"source names no class: {source.file.name} has no {source.class_name}."
            + suggest(source.class_name, classes)
        )
    if not callable(getattr(classes[source.class_name], "field", None)):
        raise SettingError(f"source needs a method field(self, board) in {source.class_name}.")
    return classes[source.class_name]


def _seed_globals(streams: np.random.Generator) -> None:
    random.seed(int(streams.integers(2**32)))
    np.random.seed(streams.integers(2**32))  # noqa: NPY002 - users' code draws from it
