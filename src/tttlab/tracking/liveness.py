"""Whether the process behind a RUNNING run is still there. A killed one cannot say so itself."""

import json
import math
import os
import socket
import time
from pathlib import Path

import psutil

from tttlab.tracking.run import HEARTBEAT_TAG, PROCESS_TAG, RUNNING, Run

HEARTBEAT_SECONDS = 30
_SILENT_SECONDS = 10 * HEARTBEAT_SECONDS


def _machine() -> str:
    """Containers can share a host name and still number their processes apart."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}".strip()


def _birth(process_id: int) -> dict[str, float]:
    """When the clock is set, Linux moves the first of these and other systems move the second."""
    booted, born = psutil.boot_time(), psutil.Process(process_id).create_time()
    return {"born": born, "born_after_boot": round(born - booted, 2)}


def this_process() -> str:
    return json.dumps({"machine": _machine(), "id": os.getpid(), **_birth(os.getpid())})


def is_alive(run: Run) -> bool:
    if run.status != RUNNING:
        return False
    process = run.tags.get(PROCESS_TAG, "{}")
    if json.loads(process).get("machine") == _machine():
        return is_running(process)
    return time.time() - float(run.tags.get(HEARTBEAT_TAG, run.started / 1000)) < _SILENT_SECONDS


def is_running(process: str) -> bool:
    """Whether the process on this machine that `this_process` described is still there."""
    owner = json.loads(process)
    try:
        # Process ids are reused, so the time of birth must match too.
        birth = _birth(owner["id"])
        same = any(abs(birth[key] - owner.get(key, math.inf)) < 2 for key in birth)
        return same and psutil.Process(owner["id"]).status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return False
