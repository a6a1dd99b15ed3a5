"""Users' random generators: seeded in place, watched for draws, and put back."""

import os
import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)

_GLOBAL = [getattr(module.random, "__self__", None) for module in (random, np.random)]
# A new generator with no seed, `secrets` and `uuid` all go through one of these.
_FRESH_CHANCE = ((random, "_urandom"), (os, "urandom"), (random.Random, "seed"))


class _Handle(NamedTuple):
    """The same three things for each kind of generator."""

    seed: Callable[[int], object]
    state: Callable[[], Any]
    set_state: Callable[[Any], object]


def _handle(generator: Any) -> _Handle:
    if isinstance(generator, np.random.Generator):
        bits: Any = generator.bit_generator
        put = partial(setattr, bits, "state")
        return _Handle(lambda seed: put(type(bits)(seed).state), lambda: bits.state, put)
    if hasattr(generator, "default_generator"):  # torch, whose equal tensors pickle differently
        own = generator.default_generator
        return _Handle(
            own.manual_seed,
            lambda: own.get_state().numpy(),
            lambda state: own.set_state(generator.tensor(state)),
        )
    if hasattr(generator, "get_state"):
        return _Handle(generator.seed, generator.get_state, generator.set_state)
    return _Handle(generator.seed, generator.getstate, generator.setstate)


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
        self._fresh_draws = 0

    def seed(self, seed: int) -> None:
        for handle in self._handles:
            handle.seed(seed)

    def fingerprint(self) -> tuple[bytes, int]:
        """Within `watched`, it changes whenever a random number is drawn."""
        return pickle.dumps([handle.state() for handle in self._handles]), self._fresh_draws

    def put_back(self, fingerprint: tuple[bytes, int]) -> None:
        for handle, state in zip(self._handles, pickle.loads(fingerprint[0]), strict=True):
            handle.set_state(state)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Count what is drawn from the system, too. Afterwards, put the generators back."""
        with ExitStack() as undo:
            undo.callback(self.put_back, self.fingerprint())
            for holder, name in _FRESH_CHANCE:
                undo.callback(setattr, holder, name, real := getattr(holder, name))
                setattr(holder, name, self._counted(real))
            yield

    def _counted(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*arguments: Any, **keywords: Any) -> Any:
            self._fresh_draws += 1
            return function(*arguments, **keywords)

        return counted
