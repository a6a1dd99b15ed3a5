"""Ends a worker at once whose code waits for a person, and says where it did."""

import builtins
import io
import os
import sys
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, NoReturn

from tttlab.usercode.calls import PlayerError
from tttlab.usercode.child import give_up

_FIX = (
    'Move the code that plays the game under `if __name__ == "__main__":`, which tttlab does not '
    "run."
)
# By a word in a file that uses the library: what holds the function that opens a window, and it.
_WINDOWS = {
    "tkinter": ("tkinter:Tk", "__init__"),
    "turtle": ("tkinter:Tk", "__init__"),
    "pygame": ("pygame.display", "set_mode"),
    "kivy": ("kivy.app:App", "run"),
    **{qt: (f"{qt}.QtWidgets", "QApplication") for qt in ("PyQt5", "PyQt6", "PySide6")},
}


def _waits(*_: object) -> NoReturn:
    give_up("It waits for input.", _FIX, PlayerError)


def _opens_window(*_: object, **__: object) -> NoReturn:
    give_up("It opens a window.", _FIX, PlayerError)


class _NoKeyboard(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> NoReturn:
        advice = 'If it answers boards on its input, run it with --exec "python {}".'
        give_up("It waits for input.", f"{_FIX} {advice}", PlayerError)


def refuse_input_and_windows(source: bytes) -> None:
    """An exception would not do: many a game catches every one, and asks again."""
    builtins.input = _waits
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_NoKeyboard()))
    os.environ["MPLBACKEND"] = "agg"
    for word, (holder, name) in _WINDOWS.items():
        if word.encode() in source:
            with suppress(ImportError):
                setattr(resolve_name(holder), name, _opens_window)
