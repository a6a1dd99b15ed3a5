"""A program in any language, for any game. It reads a board on a line, and writes its move."""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue

from tttlab.errors import InputError
from tttlab.game.tables import Game
from tttlab.players import walk
from tttlab.players.target import Reading, Target, grading
from tttlab.players.walk import Answer, Answers, Tally
from tttlab.usercode import Worker

_LANGUAGES = "c cc cpp cs go hs jar java jl js kt lua m mjs php pl r rb rs scala sh swift ts"
SUFFIXES = tuple(f".{each}" for each in _LANGUAGES.split())
"""Those of programs that tttlab can grade only in this way."""

_PATIENCE = 10.0  # seconds for an answer
_STARTS = 8  # nothing shows whether a program tosses a coin as it starts
_LONGEST_LINE = 200


def command_words(command: str) -> list[str]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise InputError(f"--exec cannot be split into words: {error}.") from error
    if not any("{}" in word for word in words):
        raise InputError('--exec needs {} where the file goes, as in --exec "node {}".')
    return words


class _Program:
    """A running program, which is asked for one move at a time."""

    def __init__(self, words: list[str], game: Game, patience: float, start: int) -> None:
        self._game, self._patience, self._board = game, patience, ""
        self._lines: Queue[bytes] = Queue(maxsize=100)  # a program that floods it has to wait
        self._errors: deque[bytes] = deque(maxlen=20)  # Node names an error 13 lines up
        pipe, variables = subprocess.PIPE, os.environ | {"PYTHONHASHSEED": str(start)}
        try:
            self._process = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=pipe, env=variables
            )
        except OSError as error:
            raise InputError(f"{words[0]} cannot be started: {error.strerror}.") from error
        assert self._process.stderr
        errors = iter(partial(self._process.stderr.readline, _LONGEST_LINE), b"")
        self._listener = threading.Thread(target=self._errors.extend, args=[errors], daemon=True)
        self._listener.start()
        threading.Thread(target=self._read_answers, daemon=True).start()

    def _read_answers(self) -> None:
        assert self._process.stdout
        while line := self._process.stdout.readline(_LONGEST_LINE):
            self._lines.put(line)
        self._lines.put(b"")

    def _failure(self, what: str) -> InputError:
        errors = b"".join(self._errors.copy()).decode(errors="replace").rstrip()
        ending = f"\nIts standard error ended with:\n{errors}" if errors else ""
        return InputError(f"On the board {self._board} it {what}{ending}")

    def _next_line(self, seconds: float) -> bytes | None:
        try:
            return self._lines.get(timeout=seconds)
        except Empty:
            return None

    def _require_silence(self, seconds: float = 0) -> None:
        """A line too many would be taken for the next answer."""
        if line := self._next_line(seconds):
            raise self._failure(
                f"wrote a second line, {line.decode(errors='replace').strip()[:60]!r}. "
                "Write all but the move to standard error."
            )
        if line == b"":
            self._lines.put(line)

    def answer(self, position: int) -> Answer:
        assert self._process.stdin
        board, names = self._game.text(position), self._game.move_names[:-1]
        if self._board:
            self._require_silence()
        self._board = board
        with suppress(OSError):  # that it has ended shows when its answer is read
            self._process.stdin.write(f"{board}\n".encode())
            self._process.stdin.flush()
        if (line := self._next_line(self._patience)) is None:
            raise self._failure(
                f"gave no answer within {self._patience:g} s. End each move with a newline, and "
                "flush the output."
            )
        if not line:
            self._listener.join(1)
            raise self._failure("ended. It must go on answering until its input ends.")
        answer = line.decode(errors="replace").strip().lstrip("\ufeff")
        if not re.fullmatch("[0-9]{1,9}", answer) or int(answer) not in names:
            raise self._failure(
                f"wrote {answer[:60]!r}, which is no move from {names[0]} to {names[-1]}. "
                "Write the move alone, and all else to standard error."
            )
        return {names.index(int(answer)): 1.0}

    def remembers(self) -> bool:
        return True  # nothing shows that it does not

    def draws(self) -> bool:
        return False  # or that it does

    def end(self) -> None:
        self._require_silence(0.05)
        self._process.kill()


def _ask(words: list[str], game: Game, seats: list[int], timeout: float) -> Answers:
    """Runs in the worker, whose end is also that of the program and all that it has started."""
    deadline = time.monotonic() + 0.9 * timeout
    started = partial(_Program, words, game, min(max(_PATIENCE, timeout / 60), timeout / 2))

    def first_pass(start: int) -> Tally:
        tally = walk.first_pass(program := started(start), game, seats)
        program.end()
        return tally

    answers = walk.ask(program := started(0), game, seats, timeout)
    program.end()
    return walk.compared_with_other_starts(answers, first_pass, _STARTS, deadline)


def read_program(command: str, path: Path, game: Game, seats: list[int], timeout: float) -> Target:
    # An absolute path cannot be taken for an option.
    words = [word.replace("{}", str(path.absolute())) for word in command_words(command)]
    with grading(path):
        game.position_of("")  # which refuses a game whose texts are not all different
        files = {path.name: path.read_bytes()}
        with Worker(quiet=True) as worker:
            answers = worker.call(_ask, words, game, seats, timeout, timeout=timeout)
    return Target.of_answers(game, seats, answers, Reading(f"the program {command}"), files=files)
