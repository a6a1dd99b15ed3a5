"""Stand-ins for windows, colours and pauses, so that a game's script runs with nobody there."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from typing import Any

_WINDOWS = "tkinter Tkinter customtkinter turtle pygame PyQt5 PyQt6 PySide6 kivy ipywidgets"
_ORNAMENTS = "matplotlib seaborn IPython colorama termcolor pyfiglet playsound winsound"
_EVENT_LOOPS = ("mainloop", "event.get", "event.wait", "event.poll", ".exec", ".exec_", ".done")
_WIDGETS = re.compile("button|btn|label|lbl|canvas")


class Prop:
    """Takes any use, and does nothing."""

    _name = ""
    on_event_loop: Callable[[], None] = staticmethod(lambda: None)

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        part = Prop()
        part._name = f"{self._name}.{name}"
        return part

    def __call__(self, *_: object, **__: object) -> Any:
        if self._name.endswith(_EVENT_LOOPS):
            Prop.on_event_loop()
        return Prop()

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


class Scenery:
    """An import hook. It changes the whole process, so it is for a worker only."""

    def __init__(self, starred: Iterable[str], on_event_loop: Callable[[], None]) -> None:
        """`from tkinter import *` gives the names in `starred`."""
        self._starred = list(starred)
        self.has_window = False
        Prop.on_event_loop = on_event_loop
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

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package = name.partition(".")[0]
        self.has_window |= package in _WINDOWS.split()
        if package not in f"{_WINDOWS} {_ORNAMENTS}".split():
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> Prop:
        module = Prop()
        vars(module).update(_name=spec.name, __all__=self._starred)
        return module

    def exec_module(self, module: object) -> None:
        pass
