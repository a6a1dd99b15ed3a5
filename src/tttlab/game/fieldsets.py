"""Sets of moves as bit masks, so that a uniform choice among them is a few table look-ups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.game.tables import (
    ALL,
    MAX_MOVES,
    Game,
    Integers,
    Policy,
    Rows,
    index_type,
    legal,
    read_only,
)

# The table covers the low bits of a set, and serves again for the others.
_LOW = 9
_LOW_BITS = (1 << _LOW) - 1
_MEMBER = (np.arange(1 << _LOW)[:, None] >> np.arange(_LOW) & 1) > 0
_NTH = read_only(np.sort(np.where(_MEMBER, np.arange(_LOW), MAX_MOVES)).astype(np.uint8))
_SHARE = read_only(1 / np.maximum(np.arange(MAX_MOVES + 1), 1))


def as_sets(members: NDArray[np.bool_]) -> Integers:
    """One set per row of booleans."""
    sets = np.zeros(members.shape[:-1], index_type(1 << members.shape[-1]))
    for move in range(members.shape[-1]):
        sets |= members[..., move].astype(sets.dtype) << move
    return sets


def bits(fields: Any) -> int:
    """A set from an array, as a number to compute with. Compiled code needs it signed."""
    return int(fields)


def lowest(fields: int) -> int:
    """The set that holds only the lowest of `fields`."""
    return bits(fields) & -bits(fields)


def size(fields: int) -> int:
    return int(fields).bit_count()


def first(fields: int) -> int:
    """The lowest of `fields`. Taking them off one by one is quicker than testing every bit."""
    return size(lowest(fields) - 1)


def share_of(fields: int) -> float:
    """The chance of each of `fields` in a uniform choice."""
    return float(_SHARE[size(fields)])


def random_bits(rng: np.random.Generator) -> int:
    """The 53 bits of `rng.random()` as a whole number, which is quicker to multiply."""
    return int(rng.random() * 2.0**53)


def pick(fields: int, rng: np.random.Generator) -> int:
    """One of `fields`, each as likely as the others. From an empty set, an invalid move."""
    rest, passed = bits(fields), 0
    nth = (random_bits(rng) * size(rest)) >> 53
    if not rest >> _LOW:
        return int(_NTH[rest, nth])
    while rest >> 2 * _LOW and nth >= size(rest & _LOW_BITS):
        rest, nth, passed = rest >> _LOW, nth - size(rest & _LOW_BITS), passed + _LOW
    in_low = size(rest & _LOW_BITS)
    # Arithmetic in place of a test, which could not be predicted.
    is_high = int(nth >= in_low)
    skipped = is_high * _LOW
    return passed + skipped + int(_NTH[rest >> skipped & _LOW_BITS, nth - is_high * in_low])


def chance(fields: int, field: int) -> float:
    """How likely `pick(fields)` is to return `field`."""
    return share_of(fields) if fields >> field & 1 else 0.0


def spread(sets: Integers, out: Policy) -> None:
    """Write the policy that picks from `sets[position]` in each position."""
    for position in range(len(sets)):
        fields = bits(sets[position])
        share = share_of(fields)
        for field in range(out.shape[1]):
            out[position, field] = share if fields >> field & 1 else 0.0


def random_policy(game: Game, rows: Rows = ALL) -> Policy:
    moves = legal(game, rows)
    return np.asarray(moves / moves.sum(axis=-1, keepdims=True))
