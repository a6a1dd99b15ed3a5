"""A memory of the latest samples, to learn from again in random order (Lin, 1992)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab import checks
from tttlab.agents.interface import Rng
from tttlab.game.tables import Integers

REPLAY_SIZE = 20_000
BATCH_SIZE = 32
MAX_BATCH_SIZE = 4096


class Replay(NamedTuple):
    samples: NDArray[Any]  # records with named fields
    added: Integers  # [0]: how many so far
    batch_size: int

    def next_slot(self) -> int:
        """Where a new sample goes. Once all are taken, that is over the oldest."""
        self.added[0] += 1
        return int(self.added[0] - 1) % len(self.samples)

    def random_slot(self, rng: Rng) -> int:
        return int(rng.random() * min(self.added[0], len(self.samples)))

    def arrays_to_save(self) -> dict[str, Any]:
        return {}  # the next run may have other rewards, or another opponent


def new_replay(batch_size: int, size: int = REPLAY_SIZE, **fields: Any) -> Replay:
    """`fields` are a sample's names and NumPy types."""
    return Replay(
        np.zeros(
            checks.whole("replay_size", size, 1, 10**7), np.dtype(list(fields.items()), align=True)
        ),
        np.zeros(1, np.int64),
        checks.whole("batch_size", batch_size, 1, MAX_BATCH_SIZE),
    )
