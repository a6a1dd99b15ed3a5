"""A bot's random generators: seeded for each question, watched for draws, and put back after."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tttlab.bots.reach import Reach

_OTHER_ENTROPY = {
    *("default_rng", "Random", "RandomState", "SystemRandom", "secrets", "urandom", "uuid4"),
    *("time", "time_ns", "now"),
}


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
        self.may_hide_draws = bool(reach.reads & _OTHER_ENTROPY)

    def seed(self, seed: int) -> None:
        for die in self._dice:
            die.seed(seed)

    def were_thrown(self, seed: int) -> bool:
        """Whether anything has been drawn since they were given this seed. It spoils them."""
        following = [die.throw() for die in self._dice]
        self.seed(seed)
        return following != [die.throw() for die in self._dice]

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        states = [die.state() for die in self._dice]
        try:
            yield
        finally:
            for die, state in zip(self._dice, states, strict=True):
                die.set_state(state)
