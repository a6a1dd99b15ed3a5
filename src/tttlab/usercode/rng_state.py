"""Users' random generators: seeded in place, watched for draws, and put back."""

import pickle
import random
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tttlab.usercode.bytecode import decisions_on
from tttlab.usercode.reach import Reach

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
NO_DRAW, ONE_DRAW, MANY_DRAWS = range(3)
"""ONE_DRAW is of a uniform number, as for a test against epsilon. Any other use is MANY_DRAWS."""

_UNWATCHED = {"SystemRandom", "secrets", "urandom", "uuid4", "default_rng", "Random", "RandomState"}
_CLOCKS = {"time", "time_ns", "now", "perf_counter", "monotonic", "process_time", "get_ticks"}
_GLOBAL = [getattr(module.random, "__self__", None) for module in (random, np.random)]
_WATCHED = ("random", "numpy.random", "torch")


class _Handle(NamedTuple):
    """The same four things for each kind of generator."""

    seed: Callable[[int], object]
    draw: Callable[[], float]
    state: Callable[[], Any]
    set_state: Callable[[Any], object]


def _handle(generator: Any) -> _Handle:
    if isinstance(generator, np.random.Generator):
        bits: Any = generator.bit_generator
        put = partial(setattr, bits, "state")
        return _Handle(
            lambda n: put(type(bits)(n).state), generator.random, lambda: bits.state, put
        )
    if hasattr(generator, "default_generator"):  # torch
        own = generator.default_generator
        return _Handle(
            own.manual_seed, lambda: generator.rand(1).item(), own.get_state, own.set_state
        )
    if hasattr(generator, "get_state"):
        return _Handle(generator.seed, generator.random, generator.get_state, generator.set_state)
    return _Handle(generator.seed, generator.random, generator.getstate, generator.setstate)


def seed_generator(generator: Any, seed: int) -> None:
    """Seed it in place: default arguments and closures may hold it already."""
    _handle(generator).seed(seed)


class Generators:
    """Python's, NumPy's and PyTorch's global generators, and some of the user's own."""

    def __init__(self, own: Iterable[Any] = ()) -> None:
        shared = [random, np.random, *([sys.modules["torch"]] if "torch" in sys.modules else [])]
        seedable = [
            each
            for each in own
            if each not in _GLOBAL and not isinstance(each, random.SystemRandom)
        ]
        self._handles = [_handle(generator) for generator in (*shared, *seedable)]

    def seed(self, seed: int) -> None:
        for handle in self._handles:
            handle.seed(seed)

    def draws(self, seed: int) -> int:
        """How they were used since they got this seed. It leaves them in another state."""
        following = [handle.draw() for handle in self._handles]
        self.seed(seed)
        count = 0
        for handle, now in zip(self._handles, following, strict=True):
            count += [handle.draw(), handle.draw(), now].index(now)
        return min(count, MANY_DRAWS)

    def state(self) -> bytes:
        return pickle.dumps([handle.state() for handle in self._handles])

    def set_state(self, state: bytes) -> None:
        for handle, own in zip(self._handles, pickle.loads(state), strict=True):
            handle.set_state(own)


def _library_names(reach: Reach) -> dict[str, str]:
    """The names that the code reads, each with the one that its library gave it."""
    names = {name: name for name in reach.reads}
    for home in reach.homes:
        for name in reach.reads & home.keys() if isinstance(home, dict) else ():
            is_library = any(home[name] is each for each in reach.libraries)
            names[name] = str(getattr(home[name], "__name__", "")) if is_library else ""
    return names


def has_unwatched_chance(reach: Reach) -> bool:
    """Whether it may make a generator of its own, use the system's, or decide by the clock."""
    names = _library_names(reach)
    if _UNWATCHED & {*names.values()}:
        return True
    if any(isinstance(each, random.SystemRandom) for each in reach.libraries):
        return True
    clocks = {name for name, real in names.items() if real in _CLOCKS}
    return bool(decisions_on(clocks, reach.codes))


def may_draw(reach: Reach) -> bool:
    """Whether it has anything to do with chance at all."""
    return (
        has_unwatched_chance(reach)
        or any(real in _WATCHED for real in _library_names(reach).values())
        or any(isinstance(each, GENERATORS) for each in reach.libraries)
    )
