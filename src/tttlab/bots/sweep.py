"""Asks a bot in every position that its own answers can lead to, and in no other."""

import math
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.asking import Asker, Decoder
from tttlab.bots.leash import Stopped, Waits
from tttlab.bots.memo import SearchDraws, memoised
from tttlab.bots.roles import is_exploration_rate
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
from tttlab.usercode.calls import users_lines

SAMPLES, _REPEATS = 16, 4
_SAMPLES_A_GAME, _SECONDS_A_GAME = 3000, 2.0
"""A position gets this many more answers and seconds, times its chance against random play."""

_SAMPLING_SECONDS, _NO_TIME = 0.1, 0.002
_LEAST_PATIENCE, _PATIENCE_FACTOR = 5.0, 20


@dataclass(frozen=True)
class Sweep:
    policy: Policy
    known: NDArray[np.bool_]
    samples: int | None  # the fewest answers in a position where chance has a say


def failure(error: BaseException, doing: str) -> PlayerError:
    if not isinstance(error, Stopped):
        return PlayerError.of(error, doing)
    what = "waits for input" if isinstance(error, Waits) else "does not return"
    lines = users_lines(traceback.extract_tb(error.__traceback__))
    return PlayerError(f"{doing} {what}. It was at:\n{lines}".rstrip())


class _Sweeper:
    def __init__(self, asker: Asker, decoder: Decoder, *, learns: bool, varies: bool) -> None:
        self._asker, self._decoder, self._learns = asker, decoder, learns
        self.varies = varies  # by a chance that cannot be watched, such as the clock's
        self._patience = math.inf  # until the first question, which is the hardest
        # With epsilon 0, the one draw that is compared with it decides nothing.
        rates = [value for name, value in asker.call.settings() if is_exploration_rate(name)]
        self._idle_throws = int(bool(rates) and not any(rates))
        self.samples: int | None = None

    def _move(self, position: int) -> int:
        if self._learns:
            self._asker.call.reach.rewind(wholly=True)
        try:
            reply = attempt(
                lambda: self._asker.shown(position), self._asker.ask, position, self._patience
            )
        except Stopped as stop:
            raise failure(stop, self._asker.shown(position)) from None
        return self._asker.move(reply, self._decoder)

    def answers(self, position: int, chance: float) -> list[int]:
        dice, start = self._asker.call.dice, time.process_time()
        dice.seed(position)
        moves = [self._move(position)]
        seconds = time.process_time() - start
        if self._patience == math.inf or seconds * _PATIENCE_FACTOR > self._patience:
            self._patience = max(_LEAST_PATIENCE, seconds * _PATIENCE_FACTOR)
        throws = dice.throws(position)
        if throws <= self._idle_throws and not self.varies:
            repeats = _REPEATS if dice.may_hide_draws or throws else 1
            if seconds < (_SAMPLING_SECONDS if repeats > 1 else _NO_TIME):
                self.varies = any(self._move(position) != moves[0] for _ in range(repeats))
            return moves
        end = start + _SAMPLING_SECONDS + _SECONDS_A_GAME * chance
        while len(moves) < SAMPLES + _SAMPLES_A_GAME * chance and time.process_time() < end:
            moves.append(self._move(position))
        self.samples = min(len(moves), self.samples or len(moves))
        return moves


def sweep(asker: Asker, decoder: Decoder, seat: int) -> Sweep:
    with suppress(SearchDraws), memoised(asker.call.reach, asker.call.dice):
        return _sweep(asker, decoder, seat)
    return _sweep(asker, decoder, seat)


def _sweep(
    asker: Asker, decoder: Decoder, seat: int, *, learns: bool = False, varies: bool = False
) -> Sweep:
    """If it `learns` from being asked, all its tables are put back before each question."""
    asker.call.reach.rewind(wholly=True)
    sweeper = _Sweeper(asker, decoder, learns=learns, varies=varies or asker.call.dice.is_secret)
    varies = sweeper.varies
    doing = f"Asking {asker.call.player.name} in the {SEATS[seat]} seat"
    policy, reach = np.zeros(LEGAL.shape), np.zeros(len(OUTCOME))
    reach[0] = 1.0
    for position in range(OPEN):
        if not reach[position]:
            continue
        if MOVER[position] == seat:
            if position < 100 or not position % 16:  # the first take a search the longest
                tell((doing, (seat + math.log1p(position) / math.log(OPEN)) / 2))
            moves = sweeper.answers(position, reach[position])
            if sweeper.varies and not varies:
                break
            shares = np.bincount(moves, minlength=FIELDS + 1) / len(moves)
            policy[position] = shares[:FIELDS]
            if position:  # naming no field counts as naming the first that is taken
                policy[position, LEGAL[position].argmin()] += shares[OFF_BOARD]
        chances = (policy if MOVER[position] == seat else RANDOM_POLICY)[position]
        reach[SUCCESSOR[position, :FIELDS]] += reach[position] * chances
    if not learns and asker.call.reach.has_learnt():
        return _sweep(asker, decoder, seat, learns=True)
    if sweeper.varies and not varies:
        return _sweep(asker, decoder, seat, learns=learns, varies=True)
    return Sweep(policy, (reach[:OPEN] > 0) & (seat == MOVER), sweeper.samples)
