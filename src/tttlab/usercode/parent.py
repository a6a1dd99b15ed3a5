"""Starts a worker, asks it to run a function, and ends it if that goes wrong."""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from tttlab.usercode.calls import OverdueError, PlayerError
from tttlab.usercode.child import CALL, ERROR, GIVEN_UP, NEWS, RESULT, STOP, TICK, end_family

MEGABYTES = 2_000
"""The memory for a file that is checked."""

_Result = TypeVar("_Result")
_Messages = queue.SimpleQueue[tuple[int | None, Any]]
_GRACE_SECONDS = 10  # for a worker that is starting, or whose watchdog is kept from running


def _read(pipe: IO[bytes], messages: _Messages) -> None:
    with pipe, suppress(Exception):  # it ends in the middle of a message when it is killed
        while True:
            messages.put(pickle.load(pipe))
    messages.put((None, None))


def _import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]


class Worker:
    """A process that starts with the first call, and again after one that ended it. No sandbox."""

    def __init__(
        self,
        *,
        cwd: Path | None = None,
        megabytes: float = math.inf,
        quiet: bool = False,
        hash_seed: int | None = None,
    ) -> None:
        """What the code prints goes to standard error or, if `quiet`, nowhere."""
        self._hashing = {} if hash_seed is None else {"PYTHONHASHSEED": str(hash_seed)}
        self._cwd, self._megabytes, self._quiet = cwd and cwd.absolute(), megabytes, quiet
        self._process: Any = None
        self._next_check = 0.0
        self._messages: _Messages = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def _start(self) -> None:
        import psutil  # slow to import, and most commands start no worker

        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", "from tttlab.usercode.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if self._quiet else None,
            cwd=self._cwd,
            # With hashes fixed, a set of texts has the same order in every run.
            env={
                "PYTHONHASHSEED": "0",
                **os.environ,
                **self._hashing,
                "PYTHONPATH": os.pathsep.join(_import_path()),
            },
            start_new_session=True,  # Ctrl-C is for the parent, which knows what to keep
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._messages = queue.SimpleQueue()
        pipes = (self._process.stdout, self._messages)
        threading.Thread(target=_read, args=pipes, daemon=True).start()

    def _send(self, kind: int, content: object = None) -> None:
        with suppress(OSError):  # that it has ended shows when its answer is read
            pickle.dump((kind, content), self._process.stdin)
            self._process.stdin.flush()

    def call(
        self,
        function: Callable[..., _Result],
        *args: object,
        patience: float = math.inf,
        timeout: float = math.inf,
        on_news: Callable[[Any], None] = lambda news: None,
        on_tick: Callable[[], None] = lambda: None,
        wants_stop: Callable[[], bool] = lambda: False,
    ) -> _Result:
        """`function(*args)` in the worker. All of that is pickled, and so is the result.

        Each `attempt` in it may take `patience` seconds, and the whole `timeout`. Past either,
        or if the process ends, this raises a PlayerError. A LabError comes back as it is.
        `on_tick` is called at least once a tick, even while the worker hangs.
        """
        if self._process is None:
            self._start()
        setting = (str(self._cwd or Path.cwd()), _import_path(), dict(os.environ))
        self._send(CALL, (setting, pickle.dumps((function, args)), patience, timeout))
        try:
            kind, content = self._answer(min(patience, timeout), on_news, on_tick, wants_stop)
        except BaseException:
            self.end()
            raise
        if kind == ERROR:
            raise content
        result: _Result = content
        return result

    def _answer(
        self,
        limit: float,
        on_news: Callable[[Any], None],
        on_tick: Callable[[], None],
        wants_stop: Callable[[], bool],
    ) -> tuple[int, Any]:
        silent, stopping = 0.0, False
        while silent < limit + _GRACE_SECONDS:
            if not stopping and (stopping := wants_stop()):
                self._send(STOP)
                limit = 0
            self._check_memory()
            on_tick()
            try:
                kind, content = self._messages.get(timeout=TICK)
            except queue.Empty:
                silent += TICK
                continue
            silent = 0.0
            if kind == RESULT or kind == ERROR:
                return kind, content
            if kind == NEWS:
                on_news(content)
            elif kind == GIVEN_UP:
                raise content
            elif kind is None:
                raise PlayerError(f"It ended its process, with the code {self._process.wait()}.")
        raise OverdueError(f"It was stuck in one operation for over {limit + _GRACE_SECONDS:g} s.")

    def _check_memory(self) -> None:
        """Of its children too: on Windows, a venv's python.exe only starts the real one."""
        import psutil

        if self._megabytes == math.inf or time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + TICK  # finding the children takes milliseconds
        with suppress(psutil.Error):
            family = [self._process, *self._process.children(recursive=True)]
            if max(member.memory_info().rss for member in family) > self._megabytes * 1e6:
                raise PlayerError(f"It used more than the limit of {self._megabytes:,g} MB.")

    def end(self) -> None:
        """End the process, and those that it has started."""
        if self._process is None:
            return
        process, self._process = self._process, None
        end_family(process.pid)
        with suppress(OSError):
            process.stdin.close()
        process.wait()
