"""A program in any language, for any game. It reads a board on a line, and writes its move."""

import math
import re
import shlex
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, Queue

from tttlab.bots.reading import Bot, Pins, declared
from tttlab.errors import InputError
from tttlab.game.boards import position_of
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.training.snapshot import new_policy
from tttlab.usercode import OverdueError, PlayerError, Worker

_LANGUAGES = "c cc cpp cs go hs jar java jl js kt lua m mjs php pl r rb rs scala sh swift ts"
SUFFIXES = tuple(f".{each}" for each in _LANGUAGES.split())
"""Those of programs that tttlab can grade only in this way."""

_PATIENCE = 10.0  # seconds for an answer
_SAMPLES = 16  # of each board, if answers vary
_LONGEST_LINE = 200
Answers = dict[str, Counter[int]]
Line = tuple[str, ...]
"""The boards on which the program moves in one game, so far."""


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

    def __init__(self, words: list[str], moves: int, patience: float) -> None:
        self._moves, self._patience, self._board = moves, patience, ""
        self._lines: Queue[bytes] = Queue(maxsize=100)  # a program that floods it has to wait
        self._errors: deque[bytes] = deque(maxlen=20)  # Node names an error 13 lines up
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe)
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

    def require_silence(self, seconds: float = 0) -> None:
        """A line too many would be taken for the next answer."""
        if line := self._next_line(seconds):
            raise self._failure(
                f"wrote a second line, {line.decode(errors='replace').strip()[:60]!r}. "
                "Write all but the move to standard error."
            )
        if line == b"":
            self._lines.put(line)

    def move(self, board: str) -> int:
        assert self._process.stdin
        if self._board:
            self.require_silence()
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
        if not re.fullmatch("[0-9]{1,2}", answer) or int(answer) >= self._moves:
            raise self._failure(
                f"wrote {answer[:60]!r}, which is no move from 0 to {self._moves - 1}. "
                "Write the move alone, and all else to standard error."
            )
        return int(answer)


class _Games:
    """Plays games against a program, until each of its answers has met every reply."""

    def __init__(self, program: _Program, game: Rules, seconds: float) -> None:
        self.answers: Answers = defaultdict(Counter)
        self._program, self._game = program, game
        self._hurry_after = time.monotonic() + seconds
        self._varies = False
        self._followed: set[tuple[Line, int]] = set()
        self._line_to: dict[str, Line] = {}
        self._waiting: list[Line] = []
        self._played: Line = ()

    @property
    def _has_time(self) -> bool:
        return time.monotonic() < self._hurry_after

    def _add_replies(self, line: Line, board: str) -> None:
        # A program may remember its game, so try every order of moves where they are few enough.
        every_order = self._game.fields <= TICTACTOE.fields and not self._varies and self._has_time
        if self._game.is_over(board):
            return
        for reply in self._game.legal_moves(board):
            after = self._game.after(board, reply)
            if (every_order or after not in self._line_to) and not self._game.is_over(after):
                self._waiting.append((*line, after))
                self._line_to.setdefault(after, (*line, after))

    def _ask(self, line: Line) -> None:
        board = line[-1]
        move = self._program.move(board)
        self.answers[board][move] += 1
        self._varies |= len(self.answers[board]) > 1
        if (line, move) not in self._followed and move in self._game.legal_moves(board):
            self._followed.add((line, move))
            self._add_replies(line, self._game.after(board, move))

    def _play_waiting(self, times: float) -> None:
        """Play each waiting line whose last board has had fewer answers than `times`."""
        while self._waiting:
            line = self._waiting.pop()
            if self.answers[line[-1]].total() < (times if self._has_time else 1):
                goes_on = line[:-1] == self._played
                for length in range(len(line) if goes_on else 1, len(line) + 1):
                    self._ask(line[:length])
                self._played = line

    def play(self, seats: list[int]) -> None:
        if 1 in seats:
            self._add_replies((), self._game.start)
        if 0 in seats:
            self._waiting.append(self._line_to.setdefault(self._game.start, (self._game.start,)))
        self._play_waiting(math.inf)
        for times in range(2, _SAMPLES + 1):
            if self._varies or times == 2:
                self._waiting = list(self._line_to.values())
                self._play_waiting(times)


def _answers(words: list[str], game: Rules, seats: list[int], timeout: float) -> Answers:
    """Runs in the worker, whose end is also that of the program and all that it has started."""
    program = _Program(words, game.moves, min(max(_PATIENCE, timeout / 60), timeout / 2))
    games = _Games(program, game, timeout / 4)
    games.play(seats)
    program.require_silence(0.05)
    return dict(games.answers)


def read_program(command: str, path: Path, game: Rules, pins: Pins, timeout: float) -> Bot:
    if not path.is_file():
        raise InputError(f"{path} cannot be read: there is no such file.")
    # An absolute path cannot be taken for an option.
    words = [word.replace("{}", str(path.absolute())) for word in command_words(command)]
    try:
        with Worker(quiet=True) as worker:
            answers = worker.call(
                _answers, words, game, pins.wanted_seats, timeout, timeout=timeout
            )
    except OverdueError as error:
        raise InputError(
            f"{path} cannot be graded within {timeout:g} s. Allow more with --timeout."
        ) from error
    except (InputError, PlayerError) as error:
        raise InputError(f"{path} cannot be graded. {error}") from error
    policy = new_policy(game)
    for board, counts in answers.items():
        for move, count in counts.items():
            policy[position_of(game, board), move] = count / counts.total()
    varies = any(len(counts) > 1 for counts in answers.values())
    bot = declared(f"the program {command}", game, policy, pins.wanted_seats, estimated=varies)
    if varies:
        bot.reading["samples"] = min(counts.total() for counts in answers.values())
    return bot
