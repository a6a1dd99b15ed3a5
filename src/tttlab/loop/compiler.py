"""Compiles plain functions, and the NamedTuple methods that they call.

There is no registry: what a function needs is found by following the names in its code.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps
from numba.extending import overload_method, register_jitable

from tttlab.errors import InputError
from tttlab.files import written
from tttlab.loop import intrinsics, vectors
from tttlab.loop.code_files import code_digest
from tttlab.loop.ingredients import Binding, Ingredients, is_users, methods

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without reference counting and with everything inlined, the loop is about five times faster.
# The price is that compiled code cannot allocate. `_nrt` is private, so numba's version is bounded.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_RULES = (
    "Its methods may not create arrays or lists, nor assign to its fields (keep what changes in "
    "an array), and `act` must return a whole number on every path. numba says:"
)

_registered: dict[object, Any] = {}  # functions and method names, and what numba knows them by
_bindings: dict[tuple[object, str], Binding] = {}  # as numba last saw them
_machine_code: dict[tuple[object, ...], tuple[Any, Ingredients]] = {}  # they keep the ids alive


def thread_count() -> int:
    """The cores that this process may use. Launchers set these variables to share cores out."""
    cores: int = vars(numba.config)["NUMBA_NUM_THREADS"]
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


def compiled(function: _Function, *arguments: object, check_indices: bool = False) -> _Function:
    """`function` as machine code for arguments of these types, from a cache if it can."""
    assert isinstance(function, FunctionType)
    if vars(numba.config)["DISABLE_JIT"]:
        return cast(_Function, function)
    try:
        signature = tuple(intrinsics.type_of(argument) for argument in arguments)
        options = (repr(signature), check_indices, _toolchain())
        made_of = Ingredients([function, *_code_in(arguments), *options])
        key = (made_of.digest, *map(id, made_of.opaque))
        with global_compiler_lock:
            if key not in _machine_code:
                with _checking_indices() if check_indices else nullcontext():
                    _machine_code[key] = (_load_or_compile(function, signature, made_of), made_of)
    except MemoryError:
        raise
    except Exception as error:  # numba raises many kinds
        raise InputError(f"The agent cannot be compiled. {_RULES}\n{_cause(error)}") from error
    # numba's own dispatch tells NamedTuples apart by name, so it would confuse a class with its
    # redefinition in a notebook. The price is that nothing checks the types of later calls.
    return cast(_Function, _machine_code[key][0].entry_point)


def _code_in(value: object) -> list[object]:
    """The classes and functions in an argument. Its data is read when the machine code runs."""
    if isinstance(value, tuple):
        return [type(value), *(code for each in value for code in _code_in(each))]
    if isinstance(value, Enum):
        return [type(value)]
    return [value] if callable(value) or isinstance(value, ModuleType) else []


@cache
def _toolchain() -> str:
    """What else shapes the machine code. Machines of several kinds may share one cache."""
    own = code_digest(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    settings = [vars(numba.config)[name] for name in ("BOUNDSCHECK", "OPT")]
    processor = cpu_target.target_context.codegen().magic_tuple()
    return f"{own} {np.__version__} {numba.__version__} {settings} {processor}"


def _load_or_compile(
    function: FunctionType, signature: tuple[Any, ...], made_of: Ingredients
) -> Any:
    # numba's cache watches one file only. A copy that is named after everything that it is made
    # from gets an entry of its own.
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{function.__name__}_{made_of.digest}"
    dispatcher = cast(Any, numba.njit)(nogil=True, **_OPTIONS)(copy)
    with suppress(RuntimeError):  # there is no folder for a cache
        if not made_of.opaque:
            dispatcher._cache = disk = _CheckedCache(copy)
            if not any(map(is_users, made_of.functions)) and (
                found := disk.load_quickly(signature)
            ):
                return found
    _register(made_of)
    dispatcher.compile(signature)
    # Not by `signature`: a script's or a notebook's class comes back from the disk as a copy.
    (machine_code,) = dispatcher.overloads.values()
    return machine_code


class _CheckedCache(cast(Any, FunctionCache)):  # type: ignore[misc]
    """One file with a checksum for each function. Damaged machine code would crash the process.

    A full disk, or a user's class that does not survive pickling, costs only time.
    """

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self._file = Path(self.cache_path, f"{self._impl.filename_base}.nbc")
        self._cache_file = self

    def load(self, _key: object) -> Any:
        with suppress(Exception):
            content = self._file.read_bytes()
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                return pickle.loads(content[32:])
        return None

    def save(self, _key: object, entry: object) -> None:
        with suppress(Exception), written(self._file) as draft:
            content = dumps(entry)
            draft.write_bytes(hashlib.sha256(content).digest() + content)

    def load_quickly(self, signature: tuple[Any, ...]) -> Any:
        """numba would first import all that it can compile, which is most of the cost.

        Users' code may need what those imports set up. tttlab's needs the runtime alone.
        """
        rtsys.initialize(cpu_target.target_context)
        return self._load_overload(signature, cpu_target.target_context)


@contextmanager
def _checking_indices() -> Iterator[None]:
    """Helpers that were compiled without checks must not be reused here, nor these elsewhere."""
    settings = vars(numba.config)
    before, settings["BOUNDSCHECK"] = settings["BOUNDSCHECK"], 1
    _forget_compiled_parts()
    try:
        yield
    finally:
        settings["BOUNDSCHECK"] = before
        _forget_compiled_parts()


def _register(made_of: Ingredients) -> None:
    """Let numba call these functions and methods, as they are now."""
    # numba must know of fields before methods, or one class's method would hide another's field.
    cpu_target.typing_context.refresh()
    intrinsics.install(**_INLINED)
    vectors.install()
    if any(_bindings.get(name, now) != now for name, now in made_of.bindings.items()):
        _forget_compiled_parts()
    _bindings.update(made_of.bindings)
    replaced = intrinsics.REPLACED | vectors.REPLACED
    for function in set(made_of.functions) - _registered.keys() - replaced:
        _registered[function] = register_jitable(**_INLINED)(function)
    for name in {name for cls in made_of.classes for name in methods(cls)} - _registered.keys():
        _registered[name] = _register_method(name)


def _register_method(name: str) -> Any:
    def method_of(self: Any, *args: Any) -> Any:
        method = methods(self.instance_class).get(name)
        return method and (lambda self, *args: method(self, *args))

    overload: Any = overload_method  # its annotation lacks the options
    decorate = overload(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)
    return decorate(method_of)


def _forget_compiled_parts() -> None:
    """numba keeps each helper as it first compiled it, whatever a notebook has changed since."""
    cpu_target.target_context.refresh()
    for function in _registered.values():
        for template in cpu_target.typing_context.resolve_value_type(function).templates:
            template._impl_cache.clear()


def _cause(error: Exception) -> str:
    """The innermost complaint and the line that it is about, from numba's nested report."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    place = next((n for n, line in enumerate(lines) if line.startswith('File "')), None)
    if place is None:
        return " ".join(lines)[:300]
    stages = [n for n in range(place) if "Failed in nopython mode" in lines[n]]
    return "\n".join(lines[stages[-1] + 1 if stages else 0 : place + 4][-12:])
