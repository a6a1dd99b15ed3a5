"""A stored run, and the names under which its parts are kept."""

from dataclasses import dataclass
from typing import NamedTuple

FINISHED, RUNNING, KILLED, FAILED = "FINISHED", "RUNNING", "KILLED", "FAILED"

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
LOOP_TAG = "tttlab.loop"  # a digest of the script of a run from `track`
FINGERPRINT_TAG = "tttlab.twin"  # a digest of all that decides the result
SWEEP_TAG = "tttlab.sweep"
ATTEMPT_TAG = "tttlab.attempt"  # unique, so that a repeated request finds the run that it made
PROCESS_TAG = "tttlab.process"
HEARTBEAT_TAG = "tttlab.heartbeat"
DIGESTS_TAG = "tttlab.digests"  # the digest of DIGESTS_FILE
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

    def __str__(self) -> str:
        return f"{self.name} ({self.id[:8]})"
