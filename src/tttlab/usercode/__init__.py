"""Where users' code runs: in a process that can be ended, and whose prints are no results."""

from tttlab.usercode.calls import OverdueError, PlayerError, attempt, watching
from tttlab.usercode.child import stop_requested, tell
from tttlab.usercode.parent import MEGABYTES, Worker

__all__ = [
    "MEGABYTES",
    "OverdueError",
    "PlayerError",
    "Worker",
    "attempt",
    "stop_requested",
    "tell",
    "watching",
]
