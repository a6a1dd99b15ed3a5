"""A stored run, and the names under which its parts are kept."""

from dataclasses import dataclass
from typing import NamedTuple

FINISHED, RUNNING, KILLED, FAILED = "FINISHED", "RUNNING", "KILLED", "FAILED"
SHOWN_CHARACTERS = 19  # of a name in MLflow's table, in a wide font
RANKING_METRIC = "exact/win"  # of that table

CONFIG_FILE = "config.yaml"
CURVES_FILE = "curves.parquet"
FIGURE_FILE = "learning_curve.png"
EXPLORER_FILE = "explorer.html"
DIGESTS_FILE = "digests.txt"

FORMAT_TAG = "tttlab.format"
VERSION_TAG = "tttlab.version"
COMMIT_TAG = "mlflow.source.git.commit"
CODE_TAG = "tttlab.code"  # a digest of the learning code
SOURCE_TAG = "tttlab.source.{side}"  # a digest of a player's own files
RIVAL_TAG = "tttlab.against."  # and a name: a digest of that player's policy
LOOP_TAG = "tttlab.loop"  # a digest of the script of a run from `track`
FINGERPRINT_TAG = "tttlab.twin"  # a digest of all that decides the result
NAME_TAG = "tttlab.name"  # the name that tttlab made for it, even if the user gave another
SHORT_NAME_TAG = "tttlab.short_name"  # what stands for that in MLflow, whose table cuts names off
SWEEP_TAG = "tttlab.sweep"
SEARCH_TAG = "tttlab.search"  # a digest of what a search looks for
SAMPLER_SEED_TAG = "tttlab.sampler_seed"  # drawn by tttlab for a search that had none
ATTEMPT_TAG = "tttlab.attempt"  # unique, so that a repeated request finds the run that it made
PROCESS_TAG = "tttlab.process"
HEARTBEAT_TAG = "tttlab.heartbeat"
DIGESTS_TAG = "tttlab.digests"  # the digest of DIGESTS_FILE
RESULT_TAG = "tttlab.result"  # the last metrics, where a server still shows void ones
ERROR_TAG = "tttlab.error"


def agent_file(side: str, seed: int) -> str:
    return f"agents/{side}-seed{seed}.npz"


class Point(NamedTuple):
    key: str
    value: float
    timestamp: int
    step: int


@dataclass(frozen=True)
class Run:
    id: str
    experiment_id: str
    name: str
    status: str
    started: int  # milliseconds since 1970
    artifact_uri: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]  # the last value of each
    deleted: bool = False

    @property
    def seeds(self) -> range:
        """Empty for a run that ended before its params were stored."""
        first = int(self.params.get("seed", 0))
        return range(first, first + int(self.params.get("seeds", 0)))

    @property
    def given_name(self) -> str:
        """The name that a user gave it, in a config or in the UI. Empty if tttlab named it."""
        if NAME_TAG in self.tags:
            is_made = self.name == self.tags[NAME_TAG]
        elif LOOP_TAG in self.tags:
            is_made = self.name == self.params.get("agent")
        else:  # an older run: the two players, and perhaps some settings
            players = f"{self.params.get('agent')}-vs-{self.params.get('opponent')}"
            is_made = self.name == players or (players in self.name.split() and "=" in self.name)
        return "" if is_made else self.name

    def __str__(self) -> str:
        return f"{self.name} ({self.id[:8]})"
