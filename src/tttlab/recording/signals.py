"""Lets a loop of the user's end in order, and leaves its signal handlers as they were."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def handled(numbers: Iterable[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    """Only the main thread can listen, so in any other this does nothing."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, handler) for number in numbers if in_main_thread}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            if signal.getsignal(number) is handler:  # or the user has set another since
                signal.signal(number, earlier or signal.SIG_DFL)


@contextmanager
def termination_as_exit() -> Iterator[None]:
    """A signal that would end the process on the spot raises SystemExit, so that `with` unwinds."""
    process = os.getpid()

    def leave(number: int, _frame: object) -> None:
        if os.getpid() != process:  # a forked worker has no run to keep
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        raise SystemExit(128 + number)

    with handled([n for n in _TERMINATING if signal.getsignal(n) == signal.SIG_DFL], leave):
        yield


@contextmanager
def signals_held_back() -> Iterator[Callable[[], bool]]:
    """Ctrl-C and termination take effect after the block, which can ask whether one is waiting."""
    held: list[int] = []

    def hold(number: int, _frame: object) -> None:
        if number == signal.SIGINT and number in held:
            held.clear()
            raise KeyboardInterrupt  # the user insists
        held.append(number)

    heeded = [
        number
        for number in (signal.SIGINT, *_TERMINATING)
        if signal.getsignal(number) not in (None, signal.SIG_IGN)
    ]
    try:
        with handled(heeded, hold):
            yield lambda: bool(held)
    finally:
        for number in held:
            signal.raise_signal(number)
