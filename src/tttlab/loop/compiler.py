"""Compiles plain functions, and the NamedTuple methods that they call. Only this uses numba.

There is no registry: what a function needs is found by following the names in its code.
"""

import marshal
import os
import pickle
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload_method, register_jitable

from tttlab.agents.interface import parts
from tttlab.errors import InputError
from tttlab.loop import sources

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without reference counting and with everything inlined, the loop is about five times faster.
# The price is that compiled code cannot allocate. `_nrt` is private, so numba's version is bounded.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

_RULES = (
    "Its methods may not create arrays or lists, nor assign to its fields (keep what changes in "
    "an array), and `act` must return a whole number on every path. numba says:"
)

_registered: set[object] = set()
_compiled: dict[tuple[object, ...], Any] = {}


def thread_count() -> int:
    """The cores that this process may use. Launchers set these variables to share cores out."""
    cores: int = vars(numba.config)["NUMBA_NUM_THREADS"]
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


def _register_method(name: str) -> None:
    def method_of(self: Any, *args: Any) -> Any:
        method = sources.methods(self.instance_class).get(name)
        return method and (lambda self, *args: method(self, *args))

    overload: Any = overload_method  # its annotation lacks the options
    overload(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(method_of)


def _register(roots: list[object]) -> None:
    functions, classes = sources.reachable(roots)
    for function in set(functions) - _registered:
        register_jitable(**_INLINED)(function)
        _registered.add(function)
    for name in {name for cls in classes for name in sources.methods(cls)} - _registered:
        _register_method(name)
        _registered.add(name)


def _fingerprint(roots: list[object], signature: tuple[Any, ...]) -> str:
    """A digest of all that the machine code is made from, as it is loaded now."""
    functions, classes = sources.reachable(roots)
    return sources.digest(
        [
            repr(
                (signature, [(cls.__module__, vars(cls).get("_fields")) for cls in classes])
            ).encode(),
            sources.learning_code_digest().encode(),
            # Version 0 has no back references, which would vary with reference counts.
            *(
                marshal.dumps((function.__code__, repr(function.__defaults__)), 0)
                for function in functions
            ),
            *(pickle.dumps(constant) for constant in sources.constants(functions)),
        ]
    )


def compiled(function: _Function, *arguments: object) -> _Function:
    """`function` as machine code for arguments of these types, from the disk cache if it can."""
    assert isinstance(function, FunctionType)
    if vars(numba.config)["DISABLE_JIT"]:
        return cast(_Function, function)
    roots = [function, *(type(part) for argument in arguments for part in parts(argument))]
    try:
        signature = tuple(numba.typeof(argument) for argument in arguments)
        key = (function, *signature)
        if key not in _compiled:
            _register(roots)
            # numba's cache watches one file only, and one unreadable entry spoils its whole index.
            # A copy named after everything that it is made from gets an index of its own.
            copy = FunctionType(function.__code__, function.__globals__)
            copy.__qualname__ = f"{function.__name__}_{_fingerprint(roots, signature)}"
            _compiled[key] = _build(copy, signature)
    except Exception as error:  # numba raises many kinds
        raise InputError(f"The agent cannot be compiled. {_RULES}\n{_cause(error)}") from error
    # numba's own dispatch tells NamedTuples apart by name, so it would confuse a class with its
    # redefinition in a notebook. The price is that nothing checks the types of later calls.
    return cast(_Function, _compiled[key].get_overload(signature))


def _build(function: FunctionType, signature: tuple[Any, ...]) -> Any:
    jit: Any = numba.njit
    try:
        return jit(signature, cache=True, nogil=True, **_OPTIONS)(function)
    except (OSError, EOFError, pickle.UnpicklingError, RuntimeError):
        # A cache that is full, read-only or damaged may cost time, but must not stop a run.
        return jit(signature, nogil=True, **_OPTIONS)(function)


def _cause(error: Exception) -> str:
    """The innermost complaint and the line that it is about, from numba's nested report."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    place = next((n for n, line in enumerate(lines) if line.startswith('File "')), None)
    if place is None:
        return " ".join(lines)[:300]
    stages = [n for n in range(place) if "Failed in nopython mode" in lines[n]]
    return "\n".join(lines[stages[-1] + 1 if stages else 0 : place + 4][-12:])
