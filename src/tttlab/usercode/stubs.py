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
from types import SimpleNamespace
from typing import Any, ClassVar

_WINDOWS = "tkinter Tkinter customtkinter turtle pygame PyQt5 PyQt6 PySide6 kivy ipywidgets"
_ORNAMENTS = "matplotlib seaborn IPython colorama termcolor pyfiglet playsound winsound tqdm"
_PANDAS_PLOTS = "pandas.plotting._matplotlib"
_MOST_TIMERS = 50  # in a row, as a clock in the window never runs out of them

Point = tuple[int, int]
Click = int | Point | None
"""The number of a button, a point in the window, or no click."""


class Window:
    """What a program has put on the screen, as far as a person can use it."""

    def __init__(self) -> None:
        self.on_wait: Callable[[], Click] = lambda: None
        self.on_dialog: Callable[[], None] = lambda: None
        self.on_show: Callable[[], None] = lambda: None  # at every pause, and use of a stub
        self.uses = 0  # calls of any stub
        self.comparisons: dict[str, tuple[int, str]] = {}
        """By file, a line and the text that it compared a stub with, as to see what is chosen."""
        self.buttons: list[Button] = []
        self.size: Point | None = None  # of the area that takes clicks at a point
        self.pointer: Point = (0, 0)
        self.handlers: list[Callable[[Any], object]] = []
        self.timers: list[tuple[Callable[..., object], tuple[Any, ...]]] = []

    def run_loop(self) -> None:
        """Tk's. It ends only when `on_wait` raises an exception."""
        while True:
            for _ in range(_MOST_TIMERS):
                if self.timers:
                    function, arguments = self.timers.pop(0)
                    function(*arguments)
            click = self.on_wait()
            if isinstance(click, int):
                self.buttons[click].press()
            elif click and self.handlers:
                self.handlers[-1](SimpleNamespace(x=click[0], y=click[1], widget=Stub()))

    def events(self) -> list[Any]:
        """pygame's."""
        click, pygame = self.on_wait(), sys.modules["pygame"]
        if not isinstance(click, tuple):  # many a bot moves only when there is some event
            return [SimpleNamespace(type=pygame.MOUSEMOTION, pos=self.pointer)]
        self.pointer = click
        kinds = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
        return [SimpleNamespace(type=kind, pos=click, button=1) for kind in kinds]


class Stub:
    """Takes any use, and does nothing unless `_answer` knows the name that it was called by."""

    window: ClassVar[Window] = Window()
    _name = ""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        part = vars(self)[name] = Stub()  # kept, so that a constant equals itself
        part._name = f"{self._name}.{name}"
        return part

    def __call__(self, *placed: Any, **named: Any) -> Any:
        return _answer(self._name, placed, named)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str) and other:
            frame = sys._getframe(1)
            Stub.window.comparisons[frame.f_code.co_filename] = frame.f_lineno, other
        return self is other

    __hash__ = object.__hash__

    def __getstate__(self) -> dict[str, Any]:
        """What a subclass of the user's has put there."""
        return {name: each for name, each in vars(self).items() if type(each) is not Stub}

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (Stub,)

    def __iter__(self) -> Any:
        return iter((Stub(), Stub()))  # as in `figure, axes = subplots()`

    def _anything(self, *_: object) -> Any:
        return Stub()

    __getitem__ = __setitem__ = __enter__ = __add__ = __radd__ = __sub__ = __rsub__ = _anything
    __mul__ = __rmul__ = __truediv__ = __floordiv__ = __or__ = __neg__ = _anything

    def __exit__(self, *_: object) -> None:
        pass


class Button(Stub):
    """It keeps its text, as that is the only board that many a game has."""

    def __init__(self, text: Any = "", **options: Any) -> None:
        self.text, self._options = text, options

    def config(self, *_: object, **options: Any) -> None:
        self.text = options.pop("text", self.text)
        self._options.update(options)

    def cget(self, option: str) -> Any:
        return self.text if option == "text" else self._options.get(option, "normal")

    configure, __getitem__ = config, cget  # type: ignore[assignment]

    def __setitem__(self, option: str, value: Any) -> None:  # type: ignore[override]
        self.config(**{option: value})

    def bind(self, event: str, handler: Callable[[Any], object], *_: object) -> None:
        if _is_click(event):
            self.config(command=lambda: handler(SimpleNamespace(widget=self)))

    @property
    def has_command(self) -> bool:
        return callable(self._options.get("command"))

    def press(self) -> None:
        self._options["command"]()

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text, "_options": {}}

    def __repr__(self) -> str:
        return f"Button({self.text!r})"


class Value(Stub):
    """Tk's StringVar and its like."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


class _Bar(Stub):
    def __init__(self, steps: Iterable[Any]) -> None:
        self._steps = steps

    def __iter__(self) -> Any:
        return iter(self._steps)

    def __enter__(self) -> Any:  # type: ignore[override]
        return self


def _is_click(event: object) -> bool:
    return event in ("<Button-1>", "<1>", "<ButtonPress-1>", "<ButtonRelease-1>", "<Button>")


def _answer(path: str, placed: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """What the call of a stub does and returns."""
    window, name = Stub.window, path.rpartition(".")[2]
    window.uses += 1
    window.on_show()
    if path.startswith("tqdm"):  # it has many names, and each must run the whole loop
        if name.endswith("range"):
            return _Bar(range(*placed))
        return _Bar(placed[0] if placed else named.get("iterable", ()))
    if name.endswith(("Button", "Label")):
        window.buttons.append(Button(**named))
        return window.buttons[-1]
    if name in ("StringVar", "IntVar", "BooleanVar"):
        return Value(named.get("value", "" if name == "StringVar" else 0))
    if path.endswith("event.get"):
        return window.events()
    if path.endswith("mouse.get_pos"):
        return window.pointer
    if name in ("mainloop", "exec", "exec_", "done") or path.endswith(("event.wait", "event.poll")):
        window.run_loop()
    elif name in ("showinfo", "askyesno"):
        window.on_dialog()
    elif name in ("Combobox", "OptionMenu", "Radiobutton"):  # each can set its variable
        for each in (*placed, *named.values()):
            if isinstance(each, Value) and each.value == "":
                each.set(Stub())
    elif name == "after" and len(placed) > 1:
        window.timers.append((placed[1], placed[2:]))
    elif name == "bind" and len(placed) > 1 and _is_click(placed[0]):
        window.handlers.append(placed[1])
    elif name == "set_mode" and placed:
        window.size = tuple(placed[0])
    elif name == "Canvas" and "width" in named:
        window.size = named["width"], named.get("height", named["width"])
    elif name == "colored":
        return str(placed[0])
    return Stub()


class Stubs:
    """An import hook. It changes the whole process, so it is for a worker only."""

    def __init__(self, starred: Iterable[str]) -> None:
        """`from tkinter import *` gives the names in `starred`."""
        self._starred = [*starred, "mainloop", "messagebox"]
        self.has_window = False
        sys.meta_path.insert(0, self)
        os.system = lambda command: 0  # scripts use it to clear the screen
        sleep, main = time.sleep, threading.current_thread()

        def pause(seconds: float) -> None:
            if threading.current_thread() is main:
                Stub.window.on_show()
            else:
                sleep(seconds)

        time.sleep = pause  # type: ignore[assignment]

    def is_to_blame(self, error: BaseException) -> bool:
        """Whether there is a window, or the line that failed has used a stub."""
        frames = list(traceback.walk_tb(error.__traceback__))
        for frame, number in frames[-1:]:
            words = re.findall(r"\w+", linecache.getline(frame.f_code.co_filename, number))
            known = frame.f_globals | dict(frame.f_locals)
            return self.has_window or any(isinstance(known.get(word), Stub) for word in words)
        return False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package = name.partition(".")[0]
        self.has_window |= package in _WINDOWS.split()
        if package not in f"{_WINDOWS} {_ORNAMENTS}".split() and name != _PANDAS_PLOTS:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> Stub:
        if spec.name == "pygame.locals":  # the same constants
            return sys.modules["pygame"]  # type: ignore[return-value]
        module = Stub()
        vars(module).update(_name=spec.name, __all__=self._starred)
        return module

    def exec_module(self, module: object) -> None:
        pass
