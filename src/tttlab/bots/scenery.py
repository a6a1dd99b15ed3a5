"""Stand-ins for windows, plots and pauses, so that a game's script runs with nobody there."""

import linecache
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from typing import Any

_WINDOWS = "tkinter Tkinter customtkinter turtle pygame PyQt5 PyQt6 PySide6 kivy ipywidgets"
_ORNAMENTS = "matplotlib seaborn IPython colorama termcolor pyfiglet playsound winsound tqdm"
_PANDAS_PLOTS = "pandas.plotting._matplotlib"
_WAITS = re.compile(r"(mainloop|event\.(get|wait|poll)|\.exec_?|\.done|\.showinfo|\.askyesno)$")
_WIDGETS = re.compile("button|btn|label|lbl|canvas")


class Prop:
    """Takes any use, and does nothing."""

    _name = ""
    on_wait: Callable[[], None] = staticmethod(lambda: None)

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        part = Prop()
        part._name = f"{self._name}.{name}"
        return part

    def __call__(self, *placed: Any, **named: Any) -> Any:
        if _WAITS.search(self._name):
            Prop.on_wait()
        if self._name.endswith("Button"):
            return Button(named.get("text", ""))
        if self._name.startswith("tqdm"):  # it has many names, and each must run the whole loop
            if self._name.endswith("range"):
                return _Bar(range(*placed))
            return _Bar(placed[0] if placed else named.get("iterable", ()))
        return Prop()

    def __reduce__(self) -> tuple[Any, ...]:
        return Prop, ()

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (Prop,)

    def __iter__(self) -> Any:
        return iter((Prop(), Prop()))  # as in `figure, axes = subplots()`

    def _anything(self, *_: object) -> Any:
        return Prop()

    __getitem__ = __setitem__ = __enter__ = __add__ = __radd__ = __sub__ = __rsub__ = _anything
    __mul__ = __rmul__ = __truediv__ = __floordiv__ = __or__ = _anything

    def __exit__(self, *_: object) -> None:
        pass


class Button(Prop):
    """It keeps its text, as that is the only board that many a game has."""

    def __init__(self, text: Any) -> None:
        self.text = text

    def config(self, *_: object, **options: Any) -> None:
        self.text = options.get("text", self.text)

    def cget(self, option: str) -> Any:
        return self.text if option == "text" else Prop()

    configure, __getitem__ = config, cget  # type: ignore[assignment]

    def __setitem__(self, option: str, value: Any) -> None:  # type: ignore[override]
        self.config(**{option: value})

    def __reduce__(self) -> tuple[Any, ...]:
        return Button, (self.text,)

    def __repr__(self) -> str:
        return f"Button({self.text!r})"


class _Bar(Prop):
    def __init__(self, steps: Iterable[Any]) -> None:
        self._steps = steps

    def __iter__(self) -> Any:
        return iter(self._steps)

    def __enter__(self) -> Any:  # type: ignore[override]
        return self


class Scenery:
    """An import hook. It changes the whole process, so it is for a worker only."""

    def __init__(self, starred: Iterable[str], on_wait: Callable[[], None]) -> None:
        """`from tkinter import *` gives the names in `starred`."""
        self._starred = list(starred)
        self.has_window = False
        Prop.on_wait = on_wait
        sys.meta_path.insert(0, self)
        os.system = lambda command: 0  # scripts use it to clear the screen
        sleep, main = time.sleep, threading.current_thread()
        time.sleep = lambda span: None if threading.current_thread() is main else sleep(span)

    def add_widgets(self, variables: dict[str, Any], names: Iterable[str]) -> None:
        """Stand in for those that a click in the window's menu would have made."""
        for name in names if self.has_window else ():
            value = variables.get(name)
            is_unmade = value is None or (isinstance(value, list | dict) and not value)
            if is_unmade and _WIDGETS.search(name.lower()):
                variables[name] = Prop()

    def is_to_blame(self, error: BaseException) -> bool:
        """Whether there is a window, or the line that failed has used a stand-in."""
        frames = list(traceback.walk_tb(error.__traceback__))
        for frame, number in frames[-1:]:
            words = re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, number))
            known = frame.f_globals | frame.f_locals
            return self.has_window or any(isinstance(known.get(word), Prop) for word in words)
        return False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package = name.partition(".")[0]
        self.has_window |= package in _WINDOWS.split()
        if package not in f"{_WINDOWS} {_ORNAMENTS}".split() and name != _PANDAS_PLOTS:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> Prop:
        module = Prop()
        vars(module).update(_name=spec.name, __all__=self._starred)
        return module

    def exec_module(self, module: object) -> None:
        pass
