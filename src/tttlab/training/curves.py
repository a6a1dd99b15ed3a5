"""What a run has measured so far. It is valid however training ends."""

from typing import TYPE_CHECKING

import numpy as np

from tttlab.training.plan import Plan
from tttlab.training.snapshot import Snapshot
from tttlab.training.training import Advance

if TYPE_CHECKING:
    import pandas as pd


class Curves:
    def __init__(self, plan: Plan, metrics: tuple[str, ...]) -> None:
        self.checkpoints = np.array(plan.checkpoint_episodes(), np.int64)
        self.snapshots: dict[tuple[str, int], Snapshot] = {}  # by side and seed
        self._plan, self._metrics = plan, metrics
        self._rows = np.zeros((plan.seeds, len(self.checkpoints), len(metrics)))
        self._measured = np.zeros(plan.seeds, np.int64)
        self._played = 0

    def add(self, advance: Advance) -> None:
        number = advance.seed - self._plan.seed
        start, stop = self._measured[number], self._measured[number] + len(advance.rows)
        self._rows[number, start:stop], self._measured[number] = advance.rows, stop
        self._played += advance.episodes
        self.snapshots |= {(side, advance.seed): each for side, each in advance.kept.items()}

    @property
    def progress(self) -> float:
        return self._played / (self._plan.episodes * self._plan.seeds)

    def passed(self, *, by_all: bool) -> int:
        """How many checkpoints all seeds have passed, or else all that have a result."""
        measured = self._measured if by_all else self._measured[self._measured > 0]
        return int(measured.min()) if len(measured) else 0

    def means(self, checkpoint: int) -> dict[str, float]:
        """Each metric's mean over the seeds that have passed that checkpoint."""
        rows = self._rows[self._measured > checkpoint, checkpoint]
        return dict(zip(self._metrics, rows.mean(axis=0).tolist(), strict=True))

    def frame(self) -> "pd.DataFrame":
        """A row per seed and checkpoint."""
        import pandas as pd  # slow to import, and a run's result is shown without it

        passed = np.arange(len(self.checkpoints)) < self._measured[:, None]
        rows = self._rows.reshape(-1, len(self._metrics)) if passed.all() else self._rows[passed]
        frame = pd.DataFrame(rows, columns=list(self._metrics), copy=False)
        numbers, checkpoints = passed.nonzero()
        frame.insert(0, "episode", self.checkpoints[checkpoints])
        frame.insert(0, "seed", self._plan.seed + numbers)
        return frame
