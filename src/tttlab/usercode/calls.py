"""Calls into users' code, so that one which fails or never returns can be named."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from tttlab.errors import LabError

_PACKAGE = Path(__file__).resolve().parents[1]
_Result = TypeVar("_Result")

under_way: list[Callable[[], str]] = []
"""What describes each call that has not yet returned. A worker's watchdog reads it."""
_MOST_FRAMES = 20  # a runaway recursion has a thousand


def users_lines(frames: Iterable[traceback.FrameSummary]) -> str:
    """A traceback of the code that tttlab has called."""
    frames = list(frames)
    ours = [_PACKAGE in Path(frame.filename).resolve().parents for frame in frames]
    start = ours.index(True) if any(ours) else 0
    theirs = [frame for frame, own in zip(frames[start:], ours[start:], strict=True) if not own]
    theirs = [frame for frame in theirs if "IPython" not in Path(frame.filename).parts]
    return "".join(traceback.format_list(theirs[-_MOST_FRAMES:]))


class PlayerError(LabError):
    """The user's code raised an exception, never returned, or ended its process."""

    @classmethod
    def of(cls, error: BaseException, doing: str, advice: str = "") -> "PlayerError":
        lines = users_lines(traceback.extract_tb(error.__traceback__))
        raised = "".join(traceback.format_exception_only(error))
        return cls(f"{doing} raised an exception:\n{lines}{raised}{advice}".rstrip())


class OverdueError(PlayerError):
    """The user's code was ended, as it took too long."""


def attempt(
    describe: Callable[[], str], function: Callable[..., _Result], *args: object
) -> _Result:
    """`function(*args)`, or a PlayerError. `describe` must be a new object for each call."""
    under_way.append(describe)
    try:
        return function(*args)
    except (Exception, SystemExit) as error:
        raise PlayerError.of(error, describe()) from error
    finally:
        under_way.remove(describe)


@contextmanager
def watching(what: str | None) -> Iterator[None]:
    """Let the watchdog time a block, in any thread. With None, it does not."""
    marks = [lambda: what] if what else []
    under_way.extend(marks)
    try:
        yield
    finally:
        for mark in marks:
            under_way.remove(mark)
