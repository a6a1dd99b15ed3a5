"""A bot's random generators: seeded for each question, watched for draws, and put back after."""

import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.reach import Reach

_SECRET = {"SystemRandom", "secrets", "urandom", "uuid4"}
_PERHAPS_CHANCE = {"default_rng", "Random", "RandomState", "time", "time_ns", "now"}
_PERHAPS_CHANCE |= {"perf_counter", "monotonic", "process_time", "get_ticks"}


def may_hide_draws(names: Iterable[str]) -> bool:
    return not _PERHAPS_CHANCE.isdisjoint(names)


class _Die(NamedTuple):
    seed: Callable[[int], object]
    throw: Callable[[], float]
    state: Callable[[], Any]
    set_state: Callable[[Any], object]


def _die(generator: Any) -> _Die:
    if isinstance(generator, np.random.Generator):
        bits: Any = generator.bit_generator
        put = partial(setattr, bits, "state")
        return _Die(lambda n: put(type(bits)(n).state), generator.random, lambda: bits.state, put)
    if hasattr(generator, "get_state"):
        return _Die(generator.seed, generator.random, generator.get_state, generator.set_state)
    return _Die(generator.seed, generator.random, generator.getstate, generator.setstate)


class Dice:
    def __init__(self, reach: Reach) -> None:
        self._dice = [_die(generator) for generator in reach.generators]
        if reach.uses_torch:
            torch = sys.modules["torch"]
            own = torch.default_generator
            self._dice.append(
                _Die(own.manual_seed, lambda: torch.rand(1).item(), own.get_state, own.set_state)
            )
        self.may_hide_draws = may_hide_draws(reach.reads)
        self.is_secret = bool(reach.reads & _SECRET) or any(
            isinstance(each.value, random.SystemRandom) for each in reach.variables
        )

    def seed(self, seed: int) -> None:
        for die in self._dice:
            die.seed(seed)

    def state(self) -> bytes:
        return pickle.dumps([die.state() for die in self._dice])

    def throws(self, seed: int) -> int:
        """How often they were thrown since they got this seed: 0, 1, or 2 for any other use."""
        following = [die.throw() for die in self._dice]
        self.seed(seed)
        fresh = [
            [die.throw(), die.throw(), now] for die, now in zip(self._dice, following, strict=True)
        ]
        return sum(throws.index(throws[-1]) for throws in fresh)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        states = [die.state() for die in self._dice]
        try:
            yield
        finally:
            for die, state in zip(self._dice, states, strict=True):
                die.set_state(state)
