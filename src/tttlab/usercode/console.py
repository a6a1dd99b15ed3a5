"""A screen and a keyboard for users' code, in place of the real ones."""

import builtins
import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

_KEPT_WRITES = 200


class _Bytes(io.RawIOBase):
    """What lies under both streams. Many a script wraps it anew, to choose an encoding."""

    def __init__(self, console: "Console") -> None:
        self._console = console

    def readable(self) -> bool:
        return True

    writable = readable

    def close(self) -> None:
        pass

    def write(self, data: Any) -> int:
        self._console.write(bytes(data).decode(errors="replace"))
        return len(data)

    def readinto(self, buffer: Any) -> int:
        line = self._console.readline().encode()
        buffer[: len(line)] = line
        return len(line)


class Console(io.TextIOBase):
    """It stands in for both `sys.stdin` and `sys.stdout`."""

    encoding = "utf-8"

    def __init__(self, on_input: Callable[[str], str]) -> None:
        self.on_input = on_input
        """Is given what was printed since the last question, and returns the answer."""
        self.on_print: Callable[[], None] = lambda: None
        self.buffer = _Bytes(self)
        self._printed: deque[str] = deque(maxlen=_KEPT_WRITES)

    def write(self, text: str) -> int:
        self._printed.append(text)
        self.on_print()
        return len(text)

    def input(self, prompt: object = "") -> str:
        sys.stdout.flush()
        text = "".join([*self._printed, str(prompt)])
        self._printed.clear()
        return self.on_input(text)

    def readline(self, size: object = None) -> str:  # type: ignore[override]
        return f"{self.input()}\n"

    read = readline

    def close(self) -> None:
        """`exit()` does that to `sys.stdin`."""

    def reconfigure(self, **_: object) -> None:
        pass

    def detach(self) -> Any:
        return self.buffer

    @cached_property
    def _nowhere(self) -> int:
        return os.open(os.devnull, os.O_RDWR)

    def fileno(self) -> int:
        return self._nowhere


@contextmanager
def console(on_input: Callable[[str], str]) -> Iterator[Console]:
    """`input` is replaced as well, since Jupyter's does not read `sys.stdin`."""
    real = sys.stdin, sys.stdout, builtins.input
    stand_in = Console(on_input)
    sys.stdin, sys.stdout, builtins.input = stand_in, stand_in, stand_in.input
    try:
        yield stand_in
    finally:
        sys.stdin, sys.stdout, builtins.input = real
