"""A player that a name stands for, and where it came from."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tttlab.training.snapshot import Snapshot

if TYPE_CHECKING:
    from tttlab.tracking.run import Run
    from tttlab.tracking.store import Store


@dataclass(frozen=True)
class Target:
    title: str
    agent: Snapshot  # its policy is whole: uniformly random wherever a file is silent
    seats: list[int] = field(default_factory=lambda: [0, 1])  # those that it covers
    params: dict[str, str] = field(default_factory=dict)  # of its run
    side: str = "agent"
    seed: int | None = None
    pinned: str = ""  # a name that will stand for the same player later, too
    reading: dict[str, Any] | None = None  # how a file was understood
    known: NDArray[np.bool_] | None = None  # the positions that a file gave moves for
    files: dict[str, bytes] = field(default_factory=dict)  # that it came from, its own first
    warnings: tuple[str, ...] = ()
    run: "Run | None" = None
    store: "Store | None" = None
