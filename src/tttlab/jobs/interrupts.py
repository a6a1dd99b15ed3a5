"""Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop, so that a run can be kept."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tttlab.recording.signals import handled
from tttlab.tracking.liveness import is_running, this_process

_HANG_UP = getattr(signal, "SIGHUP", None)
_WATCH_SECONDS = 0.2
_abandoned = threading.Event()  # in a worker whose sweep is gone


class Stop(threading.Event):
    immediate = False

    @contextmanager
    def at_once(self, immediate: bool = True) -> Iterator[None]:
        """While there is nothing to keep, a request raises KeyboardInterrupt."""
        before, self.immediate = self.immediate, immediate
        try:
            yield
        finally:
            self.immediate = before


@contextmanager
def stop_requests(*, second_is_forceful: bool = True) -> Iterator[Stop]:
    """Yield an event that a signal sets. A second Ctrl-C raises KeyboardInterrupt."""
    stop, terminals = Stop(), [number for number in (1, 2) if os.isatty(number)]

    def on_signal(number: int, _frame: object) -> None:
        # A terminal that closes sends two signals, and writing to it fails from then on.
        if number == _HANG_UP:
            for terminal in terminals:
                os.dup2(os.open(os.devnull, os.O_WRONLY), terminal)
        forceful = stop.is_set() and second_is_forceful and number != _HANG_UP
        stop.set()
        if forceful or stop.immediate:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # nohup means to go on
        numbers.append(_HANG_UP)
    if _abandoned.is_set():  # a job that was already in its queue
        stop.set()
    with handled(numbers, on_signal):
        yield stop


def tie_joblib_workers() -> None:
    """Have joblib's workers end with this process. After SIGKILL they would train on."""
    from joblib import register_parallel_backend
    from joblib.parallel import LokyBackend

    # Hydra's launcher asks for this backend by name, and passes on no initializer.
    backend = partial(LokyBackend, initializer=_follow, initargs=(this_process(),))
    register_parallel_backend("loky", backend)


def _follow(sweep: str) -> None:
    def watch() -> None:
        while is_running(sweep):
            time.sleep(_WATCH_SECONDS)
        _abandoned.set()
        while True:  # During a job this asks it to stop. Once that is stored, it ends the worker.
            signal.raise_signal(signal.SIGTERM)
            time.sleep(_WATCH_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
