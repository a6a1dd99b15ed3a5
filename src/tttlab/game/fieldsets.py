"""Sets of fields as bit masks, so that a uniform choice among them is two table look-ups."""

import numpy as np
from numpy.typing import NDArray

from tttlab.game.rules import FIELDS
from tttlab.game.tables import LEGAL, OFF_BOARD, Integers, Policy, read_only

_BITS = 1 << np.arange(FIELDS)
_MEMBER = (np.arange(1 << FIELDS)[:, None] & _BITS) > 0
_SIZE = read_only(_MEMBER.sum(axis=1).astype(np.uint8))
_NTH = read_only(np.sort(np.where(_MEMBER, np.arange(FIELDS), OFF_BOARD)).astype(np.uint8))
_UNIFORM = read_only(_MEMBER / np.maximum(_SIZE, 1)[:, None])


def as_sets(members: NDArray[np.bool_]) -> Integers:
    """One set per row of booleans."""
    return np.asarray(members @ _BITS, np.uint16)


def lowest(fields: int) -> int:
    """The set that holds only the lowest of `fields`."""
    return fields & (~fields + 1)


def random_bits(rng: np.random.Generator) -> int:
    """The 53 bits of `rng.random()` as a whole number, which is quicker to multiply."""
    return int(rng.random() * 2.0**53)


def pick(fields: int, rng: np.random.Generator) -> int:
    """One of `fields`, each as likely as the others."""
    return int(_NTH[fields, (random_bits(rng) * int(_SIZE[fields])) >> 53])


def chance(fields: int, field: int) -> float:
    """How likely `pick(fields)` is to return `field`."""
    return float(_UNIFORM[fields, field])


def spread(sets: Integers, out: Policy) -> None:
    """Write the policy that picks from `sets[position]` in each position."""
    for position in range(len(sets)):
        fields = sets[position]
        for field in range(FIELDS):
            out[position, field] = _UNIFORM[fields, field]


FREE = read_only(as_sets(LEGAL))
"""FREE[position] is the set of its free fields."""

RANDOM_POLICY = read_only(_UNIFORM[FREE])
