"""Turns Ctrl-C into a request to stop, so that a run can keep what it has."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests(*, second_is_forceful: bool = True) -> Iterator[threading.Event]:
    """Yield an event that Ctrl-C or SIGTERM sets. A second one raises KeyboardInterrupt."""
    requested = threading.Event()

    def on_signal(_number: int, _frame: object) -> None:
        if requested.is_set() and second_is_forceful:
            raise KeyboardInterrupt
        requested.set()

    can_listen = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if can_listen else ()
    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
