"""Breaks off a call that does not end, or that waits for a person, and lets the process go on.

A wrong reading sends many a bot into an endless search for a free field. That is evidence, and
must cost a moment, not the worker.
"""

import ctypes
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn

_TICK = 0.02


class Stopped(BaseException):
    """Not an Exception, so that users' handlers let it pass."""


class Overrun(Stopped):
    """The call used more than its time."""


class Waits(Stopped):
    """The call waits for a person."""


FAILURES = (Exception, SystemExit, Stopped)
"""Every way in which a call of a user's code can fail to return."""


def _take_exceptions() -> None:
    """Python delivers what another thread has raised when a function is entered."""


class TimeLimit:
    """Its seconds are the processor's, so that a busy machine changes no result."""

    def __init__(self) -> None:
        self._thread = ctypes.c_ulong(threading.get_ident())
        self._lock = threading.Lock()
        self._deadline = math.inf
        self._stop: Stopped | None = None

    def run(self, seconds: float, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        """`function(*args, **named)`, or Stopped."""
        self._stop, tracer = None, sys.gettrace()
        try:
            try:
                self.allow(seconds)
                result = function(*args, **named)
            finally:
                self._release()
        except Stopped as stop:
            self._release()
            raise (self._stop or stop).with_traceback(stop.__traceback__) from None
        finally:
            if self._stop:
                sys.settrace(tracer)
        if self._stop:
            raise self._stop
        return result

    def allow(self, seconds: float) -> None:
        """Give the running call this long from now on."""
        self._deadline = time.process_time() + seconds

    @property
    def has_stopped(self) -> bool:
        return self._stop is not None

    def stop_waiting(self) -> NoReturn:
        """End the running call with Waits."""
        if self._stop:
            # A bare `except` has caught it and asked again, so raise it in that handler too.
            frame: FrameType | None = sys._getframe(1)
            while frame and frame.f_code is not TimeLimit.run.__code__:
                if frame.f_globals.get("__name__", "").partition(".")[0] != "tttlab":
                    frame.f_trace = self._raise_in_next_line
                frame = frame.f_back
            sys.settrace(lambda *_: None)
        self._stop = self._stop or Waits()
        self.allow(_TICK)
        raise self._stop

    def _raise_in_next_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line" and self._stop:
            raise self._stop
        return self._raise_in_next_line

    def _release(self) -> None:
        """Once this returns, no exception is on its way. Withdrawing one would hang a debugger."""
        while True:
            try:
                with self._lock:
                    self._deadline = math.inf
                return _take_exceptions()
            except Stopped:
                continue

    def _watch(self, done: threading.Event) -> None:
        while not done.wait(_TICK):
            with self._lock:
                if time.process_time() > self._deadline:
                    self._stop = self._stop or Overrun()
                    stop = ctypes.py_object(type(self._stop))
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(self._thread, stop)


@contextmanager
def time_limit() -> Iterator[TimeLimit]:
    limit, done, report = TimeLimit(), threading.Event(), sys.unraisablehook

    def report_others(unraisable: Any) -> None:
        """A stop that lands in a finaliser is lost, and comes again a tick later."""
        if not isinstance(unraisable.exc_value, Stopped):
            report(unraisable)

    threading.Thread(target=limit._watch, args=(done,), daemon=True).start()
    sys.unraisablehook = report_others
    try:
        yield limit
    finally:
        sys.unraisablehook = report
        done.set()
