"""Asks a bot in every position that its answers can lead to, and then plays whole games with it."""

import math
import random
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.scripts.trials import Trial
from tttlab.game.rules import SEATS
from tttlab.game.tables import Policy
from tttlab.game.tictactoe import (
    FIELDS,
    LEGAL,
    MOVER,
    OFF_BOARD,
    OPEN,
    OUTCOME,
    RANDOM_POLICY,
    SUCCESSOR,
)
from tttlab.usercode import PlayerError, attempt, tell
from tttlab.usercode.bytecode import decisions_on
from tttlab.usercode.calls import users_lines
from tttlab.usercode.reach import ATOMS
from tttlab.usercode.rng_state import NO_DRAW, ONE_DRAW, has_unwatched_chance
from tttlab.usercode.time_limit import Stopped, Waits

SAMPLES, _REPEATS = 16, 4
_SAMPLES_A_GAME, _SECONDS_A_GAME = 3000, 2.0
"""A position gets this many more answers and seconds, times its chance against random play."""

_SAMPLING_SECONDS = 0.1
_LEAST_PATIENCE, _PATIENCE_FACTOR = 5.0, 20
_LEAST_REPLAYS, _REPLAY_SECONDS = 8, 1.5
_UNIFORM_DRAWS = {"random", "rand", "uniform", "random_sample"}


def failure(error: BaseException, doing: str) -> PlayerError:
    if not isinstance(error, Stopped):
        return PlayerError.of(error, doing)
    what = "waits for input" if isinstance(error, Waits) else "does not return"
    lines = users_lines(traceback.extract_tb(error.__traceback__))
    return PlayerError(f"{doing} {what}. It was at:\n{lines}".rstrip())


def idle_draws(trial: Trial) -> int:
    """ONE_DRAW if it tests a uniform number against a rate that is 0, as with no exploration."""
    call = trial.asker.call
    zeros = {
        name
        for name, value in call.settings().items()
        if isinstance(value, int | float) and not value
    }
    lines = decisions_on(_UNIFORM_DRAWS, call.reach.codes)
    is_idle = any(zeros & {name.rpartition(":")[2] for name in line.loads} for line in lines)
    return ONE_DRAW if is_idle else NO_DRAW


def _summary(value: Any) -> Any:
    """Equal as long as a variable has not moved on."""
    if hasattr(value, "__next__"):
        return object()
    if isinstance(value, ATOMS):
        return repr(value)
    return len(value) if hasattr(value, "__len__") else None


@dataclass
class Deviation:
    """A move in a whole game that the policy rules out."""

    game: int  # counted from 1
    moves: list[int]
    position: int
    move: int

    @property
    def is_invalid(self) -> bool:
        return self.move == OFF_BOARD or not LEGAL[self.position, self.move]


class Sweep:
    """The policy of one reading in one seat."""

    def __init__(self, trial: Trial, *, may_crash: bool = False) -> None:
        """If it `may_crash`, an exception is an invalid move, and not a sign of a wrong reading."""
        self._may_crash = may_crash
        self.crash: PlayerError | None = None
        self.passes: set[int] = set()
        """The positions in which it returns without a move."""
        self.trial, self._asker, self._call = trial, trial.asker, trial.asker.call
        self.policy: Policy = np.zeros(LEGAL.shape)
        self.known: NDArray[np.bool_] = np.zeros(OPEN, np.bool_)
        self.asked = np.zeros(OPEN, int)
        """How many answers each row of the policy rests on."""
        self.samples: int | None = None
        """The fewest answers in a position where chance has a say."""
        self.learns = False
        """Whether being asked changes its tables, which are then put back for each question."""
        self._varies = has_unwatched_chance(self._call.reach)
        self._idle_draws = idle_draws(trial)
        self._patience = math.inf  # until the first question, which is the hardest
        self._call.take_turn()
        self._call.state.clear_caches()
        while not self._ask_everywhere():
            pass

    def _move(self, position: int, *, afresh: bool = True) -> int:
        if afresh and self.learns:
            self._call.state.restore()
        ask = self._asker.ask_afresh if afresh else self._asker.ask
        try:
            reply = attempt(lambda: self._asker.shown(position), ask, position, self._patience)
            move = self.trial.decoder.move(reply)
        except Stopped as stop:
            raise failure(stop, self._asker.shown(position)) from None
        except PlayerError as error:
            if not self._may_crash:
                raise
            self.crash, move = self.crash or error, OFF_BOARD
        else:
            if move == OFF_BOARD and reply.is_cleared:
                raise PlayerError(f"{self._asker.shown(position)} clears it, which hides its move.")
            if move == OFF_BOARD and afresh:
                self.passes.add(position)
        if move == OFF_BOARD and position:  # naming no field counts as naming the first taken one
            return int(LEGAL[position].argmin())
        return move

    def _answers(self, position: int, chance: float) -> list[int]:
        generators, start = self._call.generators, time.process_time()
        generators.seed(position)
        moves = [self._move(position)]
        seconds = time.process_time() - start
        if self._patience == math.inf or seconds * _PATIENCE_FACTOR > self._patience:
            self._patience = max(_LEAST_PATIENCE, seconds * _PATIENCE_FACTOR)
        draws = generators.draws(position)
        if draws <= self._idle_draws and not self._varies:
            repeats = _REPEATS if draws and seconds < _SAMPLING_SECONDS else 0
            self._varies = any(self._move(position) != moves[0] for _ in range(repeats))
            return moves
        end = start + _SAMPLING_SECONDS + _SECONDS_A_GAME * chance
        while len(moves) < SAMPLES + _SAMPLES_A_GAME * chance and time.process_time() < end:
            moves.append(self._move(position))
        self.samples = min(len(moves), self.samples or len(moves))
        return moves

    def _ask_everywhere(self) -> bool:
        """Return False if it has shown that it must be asked in another way."""
        seat, varied = self.trial.seat, self._varies
        self._call.state.restore()
        self.passes.clear()
        self.policy[:], reach = 0, np.zeros(len(OUTCOME))
        reach[0] = 1.0
        for position in range(OPEN):
            if reach[position] and MOVER[position] == seat:
                if position < 100 or not position % 16:  # the first take a search the longest
                    share = (seat + math.log1p(position) / math.log(OPEN)) / 2
                    tell((f"Asking {self._call.name} in the {SEATS[seat]} seat", share))
                moves = self._answers(position, reach[position])
                if self._varies and not varied:
                    self._varies = not self._finds_learning()
                    return False
                self.asked[position] = len(moves)
                self.policy[position] = np.bincount(moves, minlength=FIELDS)[:FIELDS] / len(moves)
            if reach[position]:
                chances = (self.policy if MOVER[position] == seat else RANDOM_POLICY)[position]
                reach[SUCCESSOR[position, :FIELDS]] += reach[position] * chances
        self.known = (reach[:OPEN] > 0) & (seat == MOVER)
        return not self._finds_learning()

    def _finds_learning(self) -> bool:
        is_news = not self.learns and self._call.state.has_learnt()
        self.learns |= is_news
        return is_news

    def _games(self, moves: list[int], position: int) -> Iterator[list[int]]:
        """Each game that an opponent can bring about, where the bot makes its likeliest move."""
        if position >= OPEN:
            yield moves
            return
        options = np.flatnonzero(LEGAL[position]).tolist()
        if MOVER[position] == self.trial.seat:
            options = [int(self.policy[position].argmax())]
        for move in options:
            yield from self._games([*moves, move], int(SUCCESSOR[position, move]))

    def _deviation(self, number: int, game: list[int]) -> Deviation | None:
        position = 0
        for turn, expected in enumerate(game):
            if MOVER[position] == self.trial.seat and self.policy[position].any():
                self._call.generators.seed(position)  # as for its first answer there
                move = self._move(position, afresh=False)
                if move == OFF_BOARD or not self.policy[position, move]:
                    return Deviation(number, game[:turn], position, move)
            position = int(SUCCESSOR[position, expected])
        return None

    def replay(self) -> tuple[Deviation | None, list[str]]:
        """Play whole games one after another, with nothing put back.

        Return the first move that the policy rules out, and the variables that it decides on and
        that still change when the same game is played again, such as a count of its calls.
        """
        self._call.take_turn()
        self._call.state.restore()
        end = time.process_time() + _REPLAY_SECONDS
        random.Random(0).shuffle(games := list(self._games([], 0)))
        number, game = 0, games[0]
        for number, game in enumerate(games[: 40 if self.samples else None], 1):
            found = self._deviation(number, game)
            if found and number > 1 and found.is_invalid:
                self._call.state.restore()  # it waits for its program to begin a new game
                found = self._deviation(number, game)
            if found and not self._is_by_chance(found):
                return found, []
            if number >= _LEAST_REPLAYS and time.process_time() > end:
                break
        before = [_summary(each.get()) for each in self._call.variables]
        self._deviation(number + 1, game)
        changing = [
            each.name
            for each, was in zip(self._call.variables, before, strict=True)
            if _summary(each.get()) != was and decisions_on([each.name], self._call.reach.codes)
        ]
        return None, changing

    def _is_by_chance(self, deviation: Deviation) -> bool:
        """Whether it makes that move too when it is asked afresh, often enough."""
        if not self.samples or (self._varies and self.samples < SAMPLES):  # too slow to tell
            return bool(self.samples)
        end = time.process_time() + _REPLAY_SECONDS
        while time.process_time() < end:
            if self._move(deviation.position) == deviation.move:
                return True
        return False
