"""Breaks off a call that waits for a person or does not end, and lets the process go on.

A wrong reading sends many a bot into an endless search for a free field. That is evidence, and
must cost a moment, not the worker.
"""

import ctypes
import io
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NoReturn

_TICK = 0.02


class Stopped(BaseException):
    """Not an Exception, so that users' handlers let it pass."""


class Overrun(Stopped):
    """The call used more than its time."""


class Waits(Stopped):
    """The call waits for a person."""


class _Silence(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)

    def reconfigure(self, **_: object) -> None:
        pass


class _Keyboard(_Silence):
    def __init__(self, answer: Callable[[], str]) -> None:
        super().__init__()
        self.readline = self.read = lambda *_: answer()  # type: ignore[method-assign]


def _take_exceptions() -> None:
    """Python delivers what another thread has raised when a function is entered."""


class Leash:
    def __init__(self) -> None:
        self._thread = ctypes.c_ulong(threading.get_ident())
        self._lock = threading.Lock()
        self._deadline = math.inf
        self._stop: Stopped | None = None
        self.typed: list[str] = []
        """The lines that `input` gets before it has to wait."""

    def _answer(self) -> str:
        return f"{self.typed.pop(0)}\n" if self.typed else self.wait_for_person()

    def wait_for_person(self) -> NoReturn:
        self._stop = self._stop or Waits()
        self._deadline = 0.0  # in case a bare `except` asks again
        raise self._stop

    def run(self, seconds: float, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        """The seconds are the processor's, so that a busy machine changes no result."""
        self._stop = None
        try:
            try:
                self._deadline = time.process_time() + seconds
                result = function(*args, **named)
            finally:
                self._release()
        except Stopped as stop:
            self._release()
            raise (self._stop or stop).with_traceback(stop.__traceback__) from None
        if self._stop:
            raise self._stop
        return result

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
def leashed() -> Iterator[Leash]:
    """Within this, prints go nowhere and `input` raises Waits."""
    leash, done = Leash(), threading.Event()
    threading.Thread(target=leash._watch, args=(done,), daemon=True).start()
    keyboard, sys.stdin = sys.stdin, _Keyboard(leash._answer)
    try:
        with redirect_stdout(_Silence()):
            yield leash
    finally:
        sys.stdin = keyboard
        done.set()
