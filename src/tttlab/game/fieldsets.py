"""Sets of moves as bit masks, so that a uniform choice among them is a few table look-ups."""

import numpy as np
from numpy.typing import NDArray

from tttlab.game.rules import MAX_MOVES, Rules
from tttlab.game.tables import ALL, Integers, Policy, Rows, legal, read_only

# The table covers the low bits of a set, and serves again for the others.
_LOW = 9
_LOW_BITS = (1 << _LOW) - 1
_MEMBER = (np.arange(1 << _LOW)[:, None] >> np.arange(_LOW) & 1) > 0
_NTH = read_only(np.sort(np.where(_MEMBER, np.arange(_LOW), MAX_MOVES)).astype(np.uint8))
_SHARE = read_only(1 / np.maximum(np.arange(MAX_MOVES + 1), 1))


def as_sets(members: NDArray[np.bool_]) -> Integers:
    """One set per row of booleans."""
    sets = np.zeros(members.shape[:-1], np.uint16)
    for move in range(members.shape[-1]):
        sets |= members[..., move].astype(np.uint16) << move
    return sets


def lowest(fields: int) -> int:
    """The set that holds only the lowest of `fields`."""
    return fields & (~fields + 1)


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
    nth = (random_bits(rng) * size(fields)) >> 53
    if fields <= _LOW_BITS:
        return int(_NTH[fields, nth])
    in_low = size(fields & _LOW_BITS)
    # Arithmetic in place of a test, which could not be predicted.
    is_high = int(nth >= in_low)
    skipped = is_high * _LOW
    return skipped + int(_NTH[fields >> skipped & _LOW_BITS, nth - is_high * in_low])


def chance(fields: int, field: int) -> float:
    """How likely `pick(fields)` is to return `field`."""
    return share_of(fields) if fields >> field & 1 else 0.0


def spread(sets: Integers, out: Policy) -> None:
    """Write the policy that picks from `sets[position]` in each position."""
    for position in range(len(sets)):
        fields = int(sets[position])
        share = share_of(fields)
        for field in range(out.shape[1]):
            out[position, field] = share if fields >> field & 1 else 0.0


def random_policy(game: Rules, rows: Rows = ALL) -> Policy:
    moves = legal(game, rows)
    return np.asarray(moves / moves.sum(axis=-1, keepdims=True))
