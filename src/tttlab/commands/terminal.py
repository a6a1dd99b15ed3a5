"""Results go to standard output; progress and messages go to standard error."""

import argparse
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from tttlab.commands.main import say as say
from tttlab.errors import InputError
from tttlab.game.tables import BUILD_PROGRESS
from tttlab.invocation import command_line

_WIDTH_WHEN_PIPED, _PARAGRAPH_WIDTH = 250, 100


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(
            prog=f"{command_line()} {command}".strip(), description=description, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See: {self.prog} --help")

    def add_store_option(self) -> None:
        self.add_argument("--uri", help="the store (default: MLFLOW_TRACKING_URI, else mlflow.db)")


class _Console(Console):
    def on_broken_pipe(self) -> NoReturn:
        """Rich's own would exit, though a run may still have to be stored."""
        raise BrokenPipeError


def warn(message: str) -> None:
    say(f"Warning: {message}")


def print_paragraph(text: str, indent: str = "") -> None:
    width = _PARAGRAPH_WIDTH
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, width)
    lines = textwrap.wrap(text, width - len(indent), break_long_words=False, break_on_hyphens=False)
    print(*(indent + line for line in lines), sep="\n")


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Sequence[int]
) -> None:
    """Columns not in `text_columns` hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for n, heading in enumerate(headings):
        is_text = n in text_columns
        table.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        table.add_row(*row)
    width = None if sys.stdout.isatty() else _WIDTH_WHEN_PIPED
    _Console(markup=False, emoji=False, highlight=False, width=width).print(table)


class ProgressBar:
    """Call it with a text and the share done."""

    def __init__(self, bar: Progress | None) -> None:
        self._bar = bar

    def __call__(self, text: str, share: float) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=text, completed=share)

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self._bar:
            self._bar.stop()
        yield
        if self._bar:
            self._bar.start()


@contextmanager
def progress_bar() -> Iterator[ProgressBar]:
    """Quiet unless on a terminal."""
    if not sys.stderr.isatty():
        yield ProgressBar(None)
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        bar.add_task("", total=1)
        token = BUILD_PROGRESS.set(progress := ProgressBar(bar))
        try:
            yield progress
        finally:
            BUILD_PROGRESS.reset(token)
