"""Whether the process behind a RUNNING run is still there. A killed one cannot say so itself."""

import json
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


def this_process() -> str:
    process = psutil.Process()
    return json.dumps({"machine": _machine(), "id": process.pid, "born": process.create_time()})


def is_alive(run: Run) -> bool:
    if run.status != RUNNING:
        return False
    owner = json.loads(run.tags.get(PROCESS_TAG, "{}"))
    if owner.get("machine") != _machine():
        return (
            time.time() - float(run.tags.get(HEARTBEAT_TAG, run.started / 1000)) < _SILENT_SECONDS
        )
    try:
        process = psutil.Process(owner["id"])
        # Process ids are reused, so the time of birth must match too.
        same = bool(abs(process.create_time() - owner["born"]) < 2)
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
