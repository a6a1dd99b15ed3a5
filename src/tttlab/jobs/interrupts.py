"""Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop, so that a run can be kept."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_HANG_UP = getattr(signal, "SIGHUP", None)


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
        for terminal in terminals if number == _HANG_UP else ():
            os.dup2(os.open(os.devnull, os.O_WRONLY), terminal)
        forceful = stop.is_set() and second_is_forceful and number != _HANG_UP
        stop.set()
        if forceful or stop.immediate:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:  # nohup means to go on
        numbers.append(_HANG_UP)
    can_listen = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, on_signal) for number in numbers if can_listen}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
