"""Asks a bot in every position that its own answers can lead to, and in no other."""

import math
import time
import traceback
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tttlab.bots.asking import Asker, Decoder
from tttlab.bots.leash import Overrun, Stopped, Waits
from tttlab.game.fieldsets import RANDOM_POLICY
from tttlab.game.rules import FIELDS, SEATS
from tttlab.game.tables import LEGAL, MOVER, OFF_BOARD, OPEN, OUTCOME, SUCCESSOR, TURN, Policy
from tttlab.worker import PlayerError, attempt, tell
from tttlab.worker.calls import users_lines

SAMPLES, FEWEST_SAMPLES = 16, 4
_SAMPLES_A_GAME = 3000
"""A position gets this many more answers, times its chance to occur against a random player."""

_SAMPLING_SECONDS = 0.3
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
    def __init__(self, asker: Asker, decoder: Decoder, learns: bool) -> None:
        self._asker, self._decoder, self._learns = asker, decoder, learns
        self._patience = math.inf  # the first question is the hardest
        self._varies_unseen = False
        self.samples: int | None = None

    def _move(self, position: int) -> int:
        if self._learns:
            self._asker.call.reach.rewind(wholly=True)
        try:
            reply = attempt(
                lambda: self._asker.shown(position), self._asker.ask, position, self._patience
            )
        except (Waits, Overrun) as stop:
            raise failure(stop, self._asker.shown(position)) from None
        return self._asker.move(reply, self._decoder)

    def answers(self, position: int, chance: float) -> list[int]:
        dice, start = self._asker.call.dice, time.process_time()
        dice.seed(position)
        moves = [self._move(position)]
        seconds = time.process_time() - start
        if self._patience == math.inf or seconds * _PATIENCE_FACTOR > self._patience:
            self._patience = max(_LEAST_PATIENCE, seconds * _PATIENCE_FACTOR)
        is_chancy = dice.were_thrown(position)
        # Chance may also come from where it cannot be watched, such as the clock.
        repeats = FEWEST_SAMPLES if dice.may_hide_draws else seconds < 0.002
        if not is_chancy and seconds < _SAMPLING_SECONDS:
            moves += [self._move(position) for _ in range(repeats)]
            self._varies_unseen |= len(set(moves)) > 1
        if is_chancy or self._varies_unseen:
            while len(moves) < SAMPLES + _SAMPLES_A_GAME * chance and (
                len(moves) < FEWEST_SAMPLES or time.process_time() < start + _SAMPLING_SECONDS
            ):
                moves.append(self._move(position))
            self.samples = min(len(moves), self.samples or len(moves))
        return moves


def sweep(asker: Asker, decoder: Decoder, seat: int, *, learns: bool = False) -> Sweep:
    """If it `learns` from being asked, all its tables are put back before each question."""
    asker.call.reach.rewind(wholly=True)
    sweeper = _Sweeper(asker, decoder, learns)
    policy, reach = np.zeros(LEGAL.shape), np.zeros(len(OUTCOME))
    reach[0] = 1.0
    for position in range(OPEN):
        if not reach[position]:
            continue
        if MOVER[position] == seat:
            if position < 100 or not position % 16:
                tell((f"Asking {asker.call.player.name} in the {SEATS[seat]} seat",
                      (seat + (TURN[position] + position / OPEN) / FIELDS) / 2))  # fmt: skip
            moves = sweeper.answers(position, reach[position])
            shares = np.bincount(moves, minlength=FIELDS + 1) / len(moves)
            policy[position] = shares[:FIELDS]
            if position:  # naming no field counts as naming the first that is taken
                policy[position, LEGAL[position].argmin()] += shares[OFF_BOARD]
        chances = (policy if MOVER[position] == seat else RANDOM_POLICY)[position]
        reach[SUCCESSOR[position, :FIELDS]] += reach[position] * chances
    if not learns and asker.call.reach.has_learnt():
        return sweep(asker, decoder, seat, learns=True)
    return Sweep(policy, (reach[:OPEN] > 0) & (seat == MOVER), sweeper.samples)
