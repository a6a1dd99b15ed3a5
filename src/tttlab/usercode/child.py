"""The worker's side: it runs what it is sent, while a thread watches that calls return."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, NoReturn

from tttlab.errors import LabError
from tttlab.usercode.calls import OverdueError, PlayerError, under_way, users_lines

TICK = 0.1
"""Time is counted in ticks, so that a machine that sleeps uses up nobody's patience."""

CALL, STOP, NEWS, BEAT, RESULT, ERROR, GIVEN_UP = range(7)
_PATIENCE_WHEN_STOPPING = 2.0

_parent: IO[bytes] | None = None
_sending = threading.Lock()
_stop = threading.Event()


@dataclass
class _Limits:
    patience: float = float("inf")  # for one call of the user's code
    timeout: float = float("inf")  # for the whole request
    spent: float = 0.0


def end_family(pid: int) -> None:
    """Kill a worker and the processes that it has started, even if it is this one or has ended."""
    import psutil  # slow to import, and most commands start no worker

    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:  # its group also holds those whose parent is gone
            os.killpg(pid, signal.SIGKILL)


def _leave() -> NoReturn:
    end_family(os.getpid())
    os._exit(1)


def _send(kind: int, content: object = None) -> None:
    if _parent is not None:
        message = pickle.dumps((kind, content))
        with _sending:
            try:
                _parent.write(message)
                _parent.flush()
            except OSError:
                _leave()


def tell(news: object) -> None:
    """Hand something to the `on_news` of `Worker.call`. Outside a worker it does nothing."""
    _send(NEWS, news)


def stop_requested() -> bool:
    """Whether the `wants_stop` of `Worker.call` has said so."""
    return _stop.is_set()


def give_up(complaint: str, advice: str = "", kind: type[PlayerError] = OverdueError) -> NoReturn:
    """End this worker with an error that shows where the user's code is."""
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    # A main thread that only waits for compiled code has no line worth showing.
    waiting = frame.f_globals.get("__name__") == "threading"
    lines = "" if waiting else users_lines(traceback.extract_stack(frame))
    where = f" It was at:\n{lines}" if lines else " "
    _send(GIVEN_UP, kind(f"{complaint}{where}{advice}".rstrip()))
    _leave()


def _watch(limits: _Limits) -> None:
    watched, waited = None, 0.0
    while True:
        time.sleep(TICK)
        call = next(reversed(under_way[:]), None)
        watched, waited = call, waited + TICK if call and call is watched else 0.0
        limits.spent += TICK
        patience = min(limits.patience, _PATIENCE_WHEN_STOPPING if _stop.is_set() else waited + 1)
        if call and waited > patience:
            give_up(f"{call()} did not return within {patience:g} s.")
        if limits.spent > limits.timeout:
            during = f", in {call()}" if call else ""
            give_up(f"It took longer than the limit of {limits.timeout:g} s{during}.")
        if limits.patience < float("inf") or limits.timeout < float("inf"):
            _send(BEAT)


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[Any]") -> None:
    while True:
        try:
            kind, content = pickle.load(pipe)
        except (EOFError, OSError, pickle.UnpicklingError):
            _leave()  # the parent is gone
        if kind == STOP:
            _stop.set()
        else:
            _stop.clear()
            requests.put(content)


def _settle(folder: str, path: list[str], variables: dict[str, str]) -> None:
    """Go where the parent is now: Hydra can give each job a folder and variables of its own."""
    os.chdir(folder)
    sys.path[:] = dict.fromkeys([*path, *sys.path])
    os.environ.update(variables)


def serve() -> NoReturn:
    global _parent
    pipe, _parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a leftover input() must fail, not wait
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.dont_write_bytecode = True  # it would land among users' files, and can hide a quick edit
    limits = _Limits()
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    threading.Thread(target=_watch, args=(limits,), daemon=True).start()
    while True:
        setting, request, patience, timeout = requests.get()
        limits.spent, limits.patience, limits.timeout = 0.0, patience, timeout
        try:
            _settle(*setting)
            function, args = pickle.loads(request)
            _send(RESULT, function(*args))
        except LabError as error:
            _send(ERROR, error)
        except MemoryError as error:
            _send(ERROR, MemoryError(str(error)))
        except BaseException as error:
            _send(ERROR, PlayerError.of(error, "Running it"))
        limits.patience = limits.timeout = float("inf")
