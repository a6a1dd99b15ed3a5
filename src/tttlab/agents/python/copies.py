"""Throwaway copies of a player, cheap enough to make one for every question.

A class may learn inside `field`, and keep what it learns on itself, on its class or in its
module. So every question goes to a new copy of all three, in which large dicts and lists are
copied only as far as they are read.
"""

import copy
import random
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from tttlab.agents.python.loading import GENERATORS

_LARGE = 32
_GONE = object()
_NUMBERS = (int, float, np.number)


class _DictCopy(MutableMapping[Any, Any]):
    def __init__(self, base: dict[Any, Any], duplicate: Callable[[Any], Any]) -> None:
        self._base, self._duplicate = base, duplicate
        self._own: dict[Any, Any] = {}

    def __contains__(self, key: object) -> bool:
        return self._own[key] is not _GONE if key in self._own else key in self._base

    def __getitem__(self, key: Any) -> Any:
        if key not in self:
            factory = getattr(self._base, "default_factory", None)
            if factory is None:
                raise KeyError(key)
            self._own[key] = factory()
        elif key not in self._own:
            self._own[key] = self._duplicate(self._base[key])
        return self._own[key]

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 - this is `get`

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._own[key] = value

    def __delitem__(self, key: Any) -> None:
        self._own[key] = _GONE

    def __iter__(self) -> Iterator[Any]:
        return (key for key in self._base | self._own if key in self)

    def __len__(self) -> int:
        return len(self._base) + sum((key in self) - (key in self._base) for key in self._own)

    def copy(self) -> dict[Any, Any]:
        return dict(self)


class _ListCopy(list[Any]):
    def __init__(self, base: list[Any], duplicate: Callable[[Any], Any]) -> None:
        super().__init__(base)
        self._duplicate = duplicate
        self._own: set[int] = set()

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        if not isinstance(index, slice) and id(item) not in self._own:
            self[index] = item = self._duplicate(item)
            self._own.add(id(item))
        return item


_LAZY: dict[str, Callable[[Any, Callable[[Any], Any]], Any]] = {
    "dict": _DictCopy,
    "defaultdict": _DictCopy,
    "list": _ListCopy,
}


def _is_data(name: str, value: object) -> bool:
    is_code = callable(value) or hasattr(value, "__get__") or isinstance(value, ModuleType)
    if is_code or name.startswith(("__", "_abc_")):
        return False
    try:
        copy.deepcopy(value)
    except Exception:  # an open file, say: it is shared with the copies
        return False
    return True


def _put(home: type | dict[str, Any], name: str, value: object) -> None:
    if isinstance(home, type):
        setattr(home, name, value)
    else:
        home[name] = value


def _keep_state(generator: Any, undo: ExitStack) -> None:
    if isinstance(generator, np.random.Generator):
        undo.callback(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    elif hasattr(generator, "get_state"):
        undo.callback(generator.set_state, generator.get_state())
    else:
        undo.callback(generator.setstate, generator.getstate())


@contextmanager
def copies(
    player: Any, namespaces: list[dict[str, Any]], attributes: Mapping[str, object]
) -> Iterator[Callable[[], Any]]:
    """Yield a function that returns a new copy, with `attributes` set. Leave no trace after."""
    modules = {namespace["__name__"] for namespace in namespaces}
    homes: list[type | dict[str, Any]] = [*namespaces]
    homes += [cls for cls in type(player).__mro__ if cls.__module__ in modules]
    slots = [
        (home, name, value)
        for home in homes
        for name, value in (vars(home) if isinstance(home, type) else home).items()
        if _is_data(name, value)
    ]
    # deepcopy's memo lists all that it met, and lets a later call substitute any of it.
    memo: dict[int, Any] = {}
    template = copy.deepcopy((player, [value for _, _, value in slots]), memo)
    originals = memo[id(memo)]
    pieces = [memo[id(original)] for original in originals]
    # The copies share their generators, or they would all draw the same number.
    shared = {id(piece): piece for piece in pieces if isinstance(piece, GENERATORS)}
    large = _outermost_large(template, shared, pieces)

    def new_copy() -> Any:
        known = dict(shared)

        def duplicate(item: Any) -> Any:
            return item if isinstance(item, _NUMBERS) else copy.deepcopy(item, known)

        known.update({id(piece): _LAZY[type(piece).__name__](piece, duplicate) for piece in large})
        twin, values = duplicate(template[0]), [duplicate(value) for value in template[1]]
        for (home, name, _), value in zip(slots, values, strict=True):
            _put(home, name, value)
        for name, setting in attributes.items():
            if hasattr(twin, name):
                setattr(twin, name, setting)
                continue
            for namespace in namespaces:
                if name in namespace:
                    namespace[name] = setting
        return twin

    with ExitStack() as undo:
        for generator in (random, np.random, *(o for o in originals if isinstance(o, GENERATORS))):
            _keep_state(generator, undo)
        for slot in slots:
            undo.callback(_put, *slot)
        yield new_copy


def _outermost_large(template: Any, shared: dict[int, Any], pieces: list[Any]) -> list[Any]:
    """The large dicts and lists that are not inside another one."""
    player, values = template
    bookkeeping = {id(values), id(getattr(player, "__dict__", None))}
    large = {
        id(piece): piece
        for piece in pieces
        if type(piece).__name__ in _LAZY and len(piece) > _LARGE and id(piece) not in bookkeeping
    }
    met: set[int] = set()

    class Watcher(dict[int, Any]):
        def get(self, key: int, default: Any = None) -> Any:
            met.add(key)
            return super().get(key, default)

    copy.deepcopy(template, Watcher(shared | large))
    return [piece for key, piece in large.items() if key in met]
