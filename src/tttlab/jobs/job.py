"""One configuration to run, and how it went."""

import json
from dataclasses import dataclass, field
from typing import Any

from tttlab.config.players import player_name
from tttlab.config.settings import Config
from tttlab.recording.records import flattened
from tttlab.tracking.address import Address
from tttlab.training.training import SIDES

SKIPPED = "SKIPPED"  # a twin is finished
ELSEWHERE = "ELSEWHERE"  # a twin is being run
UNSTARTED = "UNSTARTED"


def params_of(config: Config) -> dict[str, str]:
    return flattened(config) | {side: player_name(config[side]) for side in SIDES}


@dataclass
class Job:
    config: Config  # with no tracking.uri, which may hold credentials
    address: Address
    name: str = ""
    tags: dict[str, str] = field(default_factory=dict)

    def packed(self) -> bytes:
        """All but the address."""
        return json.dumps([self.config, self.name, self.tags]).encode()

    @classmethod
    def unpacked(cls, payload: bytes, address: Address) -> "Job":
        config, name, tags = json.loads(payload)
        return cls(config, address, name, tags)


@dataclass
class Outcome:
    name: str
    status: str  # a run's, or one of the three above
    run_id: str | None = None
    metrics: dict[str, Any] = field(default_factory=dict)  # the last value of each
    episodes: int = 0  # at which those were measured
    cause: str = ""  # of a failure
    unsent: str = ""  # the folder in which a run waits for the store
