"""A deep copy that can be had again and again, far faster than `copy.deepcopy` makes one.

A checkpoint asks some 12,000 questions, and deepcopy needs 30 ms for a Q table. So the data is
copied once, and each further copy is the same containers, emptied and filled again as they were.
An object of a kind that this cannot be done to is copied anew, with all that holds it.
"""

import copy
import gc
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable
from types import MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

# A subclass comes before its base.
_FILL: dict[Any, Any] = {
    OrderedDict: OrderedDict.update,
    dict: dict.update,
    list: list.extend,
    set: set.update,
    deque: deque.extend,
}
_PLAIN = (object, defaultdict, Counter, frozenset, SimpleNamespace, MethodType, *_FILL)
_ALIGNMENT = 16


def copied_parts(data: object, memo: dict[int, Any]) -> list[Any]:
    """Copy `data` into `memo`, and return each original object that had to be copied."""
    copy.deepcopy([data], memo)
    return list(memo[id(memo)])  # deepcopy keeps them alive there


class Rewinder:
    def __init__(self, data: object, shared: Iterable[object]) -> None:
        """The objects in `shared` are not copied, and keep whatever is done to them."""
        kept = {id(each): each for each in shared}
        originals = copied_parts(data, dict(kept))
        self._bytes, self._memory, arrays = _in_one_block(originals)
        memo = kept | arrays
        copies = [memo[id(original)] for original in copied_parts(data, memo)]
        self._data = copy.deepcopy(data, memo)

        in_block = {id(array): array for array in arrays.values()}
        plain = _plain_parts(self._data, {id(each): each for each in copies})
        self._reused = kept | in_block | plain
        self._slots = [
            (slot, part, slot.__get__(part)) for part in plain.values() for slot in _slots(part)
        ]
        self._containers: dict[Any, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        for part in (*plain.values(), *map(_attributes, plain.values())):
            if kind := next((kind for kind in _FILL if isinstance(part, kind)), None):
                containers, contents = self._containers[kind]
                containers.append(part)
                is_map = isinstance(part, dict)
                contents.append(dict(kind.items(part)) if is_map else list(kind.__iter__(part)))

    def fresh(self) -> Any:
        """A copy of the data as it was at first. It spoils the copy before it."""
        self._memory[:] = self._bytes
        for kind, (containers, contents) in self._containers.items():
            deque(map(kind.clear, containers), maxlen=0)  # a loop that runs in C
            deque(map(_FILL[kind], containers, contents), maxlen=0)
        for slot, part, value in self._slots:
            slot.__set__(part, value)

        size = len(self._reused)
        data = copy.deepcopy(self._data, self._reused)
        while len(self._reused) > size:  # forget what deepcopy added to its memo
            self._reused.popitem()
        return data


def _in_one_block(originals: list[Any]) -> tuple[bytes, memoryview, dict[int, Any]]:
    """Copy the arrays into one block of memory. Views of one array stay views of one array."""
    content, starts, places = bytearray(), {}, []
    for array in originals:
        if type(array) is not np.ndarray or array.dtype.hasobject:
            continue
        owner = array.base if isinstance(array.base, np.ndarray) else array
        if owner.flags.forc:
            if id(owner) not in starts:
                starts[id(owner)] = len(content)
                content += owner.tobytes("A") + bytes(-owner.nbytes % _ALIGNMENT)
            places.append((array, starts[id(owner)] + array.ctypes.data - owner.ctypes.data))
    arrays = {
        id(array): np.ndarray(array.shape, array.dtype, content, start, array.strides)
        for array, start in places
    }
    return bytes(content), memoryview(content), arrays


def _slots(part: object) -> list[MemberDescriptorType]:
    classes = [vars(cls) for cls in type(part).__mro__ if "__slots__" in vars(cls)]
    return [each for cls in classes for each in cls.values() if type(each) is MemberDescriptorType]


def _is_plain(part: object) -> bool:
    """Whether its items and attributes are all there is to it."""
    if isinstance(part, np.number | np.bool_ | np.str_):
        return True
    cls = type(part)
    return (
        any(cls.__reduce__ is kind.__reduce__ for kind in _PLAIN)
        and cls.__reduce_ex__ is object.__reduce_ex__
        and cls.__getstate__ is object.__getstate__
        and not hasattr(cls, "__deepcopy__")
        and all(hasattr(part, slot.__name__) for slot in _slots(part))
    )


def _plain_parts(data: object, copies: dict[int, Any]) -> dict[int, Any]:
    """Those `copies` in `data` that are plain, and hold nothing that is not."""
    found, queue = {id(data): data}, [data]
    holders = defaultdict(list)
    for part in queue:
        for held in gc.get_referents(part, _attributes(part)):
            if id(held) in copies:
                holders[id(held)].append(part)
                if id(held) not in found:
                    found[id(held)] = held
                    queue.append(held)
    odd = [part for part in queue if not _is_plain(part)]
    for part in odd:
        if found.pop(id(part), None) is not None:
            odd += holders[id(part)]
    return found


def _attributes(part: object) -> dict[str, Any] | None:
    return vars(part) if type(part).__dictoffset__ else None
