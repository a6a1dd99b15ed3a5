"""Tries a reading on positions late in the game, where even plain minimax answers at once."""

from collections import defaultdict
from contextlib import suppress
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

from tttlab.bots import evidence
from tttlab.bots.asking import DECODERS, Asker, Decoder, Reply
from tttlab.bots.leash import Stopped
from tttlab.game.tables import Floats
from tttlab.game.tictactoe import LEGAL, MOVER, OFF_BOARD, TURN

FEW, SOME, MANY, EVERY = 16, 60, 400, 600
"""Numbers of probes. Those past MANY are early in the game, and for tables alone."""
_OPENERS = 2
_LONGER = 5  # the openers have the fewest free fields
# What counts against a reading. One that names a taken field in a quarter of its answers is out.
_TAKEN, _NO_FIELD, _CRASH = 1.0, 2.5, 4.0
_ALLOWANCE, _ALLOWANCE_A_PROBE = 1.5, 0.25


def _pairs(seat: int, turns: range, rounds: int) -> list[tuple[int, int]]:
    """Positions with the same fields taken and, late in the game, no right move in common."""
    right, alike = evidence.right_moves(), defaultdict(list)
    positions = np.flatnonzero((seat == MOVER) & np.isin(TURN, turns))
    for position in np.random.default_rng(0).permutation(positions).tolist():
        alike[LEGAL[position].tobytes()].append(position)
    pairs = []
    for _, group in product(range(rounds), alike.values()):
        for a, b in combinations(group, 2):
            if turns.start < 4 or not (right[a] & right[b]).any():
                pairs.append((a, b))
                group.remove(a)
                group.remove(b)
                break
    return pairs


@cache
def probes(seat: int) -> list[int]:
    """In pairs, so that a bot which answers both alike is seen not to look at the marks."""
    late = _pairs(seat, range(4, 8), rounds=4)[: MANY // 2]
    late.insert(0, late.pop(max(range(len(late)), key=lambda n: TURN[late[n][0]])))
    return [position for pair in late + _pairs(seat, range(2, 4), rounds=1) for position in pair]


@cache
def _decoders(pinned: str | None) -> list[Decoder]:
    return [each for each in DECODERS if pinned in (None, each[0])]


class Trial:
    def __init__(self, asker: Asker, seat: int) -> None:
        self.asker, self.seat = asker, seat
        self.error: tuple[BaseException, int] | None = None
        pins = asker.call.setting.pins
        self._is_judged = not pins.are_whole
        self._faults = dict.fromkeys(_decoders(pins.moves), 0.0)
        self._replies: list[Reply | None] = []
        self._moves: dict[Decoder, list[int]] = defaultdict(list)

    @property
    def decoder(self) -> Decoder:
        return min(self._faults, key=self._faults.__getitem__)

    @property
    def faults(self) -> float:
        return self._faults[self.decoder]

    @property
    def progress(self) -> int:
        return sum(reply is not None for reply in self._replies)

    def survives(self, count: int, opening_seconds: float) -> bool:
        """Whether it keeps to the rules in the first `count` probes."""
        for number in range(len(self._replies), min(count, len(probes(self.seat)))):
            if not self._faults:
                break
            position = probes(self.seat)[number]
            self.asker.call.dice.seed(number // 2)  # so that chance cannot tell readings apart
            try:
                seconds = opening_seconds * (_LONGER if number >= _OPENERS else 1)
                reply = self.asker.ask(position, seconds)
            except (Exception, SystemExit, Stopped) as error:
                reply, self.error = None, (error, position)
            self._replies.append(reply)
            if reply is None and not number and self._is_judged:  # how most readings end
                self._faults.clear()
            for decoder in list(self._faults):
                move = OFF_BOARD if reply is None else self.asker.move(reply, decoder)
                self._moves[decoder].append(move)
                named = _NO_FIELD if move == OFF_BOARD else _TAKEN * (not LEGAL[position, move])
                self._faults[decoder] += _CRASH if reply is None else named
                if self._is_out(decoder):
                    del self._faults[decoder]
        return bool(self._faults)

    def _is_out(self, decoder: Decoder) -> bool:
        moves = self._moves[decoder]
        if self._is_judged or (self.error and isinstance(self.error[0], Stopped)):
            return self._faults[decoder] > _ALLOWANCE + _ALLOWANCE_A_PROBE * (len(moves) - 1)
        return moves == [OFF_BOARD] * FEW

    def moves(self, count: int) -> tuple[int, ...]:
        return tuple(self._moves[self.decoder][:count])

    @property
    def sees_marks(self) -> bool:
        """Whether its answer ever depends on whose the marks are."""
        moves = self.moves(EVERY)
        return moves[::2] != moves[1::2]

    @cached_property
    def uses_table(self) -> bool:
        """Whether emptying its tables changes an answer. Rules of thumb can hide that."""
        call, asked = self.asker.call, probes(self.seat)[:SOME] + probes(self.seat)[-SOME:]
        answers: list[list[int]] = []
        for is_emptied in (False, True):
            call.reach.rewind(wholly=True)
            answers.append([])
            with suppress(Exception, SystemExit, Stopped):
                for position in asked:
                    call.dice.seed(position)
                    reply = self.asker.ask(position, 1, without_tables=is_emptied)
                    answers[-1].append(self.asker.move(reply, self.decoder))
        call.reach.rewind(wholly=True)
        return answers[0] != answers[1]

    @property
    def soundness(self) -> float:
        return evidence.share_sound(probes(self.seat)[:SOME], self.moves(SOME))

    def skill(self, count: int) -> Floats:
        right = np.pad(evidence.right_moves()[probes(self.seat)[:count]], ((0, 0), (0, 1)))
        return np.asarray(right[np.arange(len(right)), self.moves(count)], float)
