"""Where users' code runs: in a process that can be ended, and whose prints are no results."""

from tttlab.worker.calls import OverdueError, PlayerError, attempt, watching
from tttlab.worker.child import stop_requested, tell
from tttlab.worker.parent import Worker

__all__ = ["OverdueError", "PlayerError", "Worker", "attempt", "stop_requested", "tell", "watching"]
