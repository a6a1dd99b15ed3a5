"""Tries a reading on positions late in the game, where even plain minimax answers at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import combinations, product

import numpy as np

from tttlab.bots.scripts import learnt
from tttlab.bots.scripts.asking import Asker, Decoder
from tttlab.bots.scripts.skill import right_moves
from tttlab.game.tables import Floats
from tttlab.game.tictactoe import LEGAL, MINIMAX_VALUES, MOVER, OFF_BOARD, TURN
from tttlab.usercode.time_limit import FAILURES, Stopped

FEW, SOME, MANY, EVERY = 16, 60, 400, 600
"""Numbers of probes. Those past MANY are early in the game, and for tables alone."""
SLOW = 3.0
"""Seconds that no answer with two or three free fields needs."""

_OPENERS = 2
_LONGER = 5  # the openers have the fewest free fields
# What counts against a reading. One that names a taken field in a quarter of its answers is out.
_TAKEN, _NO_FIELD, _CRASH = 1.0, 2.5, 4.0
_ALLOWANCE, _ALLOWANCE_A_PROBE = 1.5, 0.25


def _pairs(seat: int, turns: range, rounds: int) -> list[tuple[int, int]]:
    """Positions with the same fields taken and, late in the game, no right move in common."""
    right, alike = right_moves(), defaultdict(list)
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


class Trial:
    """One reading in one seat, with the decoders that its answers have not yet ruled out."""

    def __init__(self, asker: Asker, seat: int, decoders: Iterable[Decoder], *, is_sure: bool):
        """If the reading `is_sure`, a taken field is the bot's own fault."""
        self.asker, self.seat, self._is_sure = asker, seat, is_sure
        self.error: tuple[BaseException, int] | None = None
        self.progress = 0  # the probes that it has answered
        self._asked = 0
        self._faults = dict.fromkeys(decoders, 0.0)
        self._moves: dict[Decoder, list[int]] = defaultdict(list)

    @property
    def decoder(self) -> Decoder:
        return min(self._faults, key=self._faults.__getitem__)

    @property
    def faults(self) -> float:
        return self._faults[self.decoder]

    def survives(self, count: int, opening_seconds: float = SLOW) -> bool:
        """Whether it keeps to the rules in the first `count` probes."""
        call = self.asker.call
        if self._asked < count and not call.is_trained:
            # A memo that was filled under one reading would mislead under the next.
            call.take_turn()
            call.state.restore()
            call.state.clear_caches()
        for number in range(self._asked, min(count, len(probes(self.seat)))):
            if not self._faults:
                break
            position, self._asked = probes(self.seat)[number], number + 1
            call.generators.seed(number // 2)  # so that chance cannot tell readings apart
            try:
                seconds = opening_seconds * (_LONGER if number >= _OPENERS else 1)
                reply = self.asker.ask_afresh(position, seconds)
                self.progress += 1
            except FAILURES as error:
                reply, self.error = None, (error, position)
            if reply is None and not number and not self._is_sure:  # how most readings end
                self._faults.clear()
            for decoder in list(self._faults):
                move = OFF_BOARD if reply is None else decoder.move(reply)
                self._moves[decoder].append(move)
                named = _NO_FIELD if move == OFF_BOARD else _TAKEN * (not LEGAL[position, move])
                self._faults[decoder] += _CRASH if reply is None else named
                if self._is_out(decoder):
                    del self._faults[decoder]
        return bool(self._faults)

    def _is_out(self, decoder: Decoder) -> bool:
        moves = self._moves[decoder]
        if not self._is_sure or (self.error and isinstance(self.error[0], Stopped)):
            return self._faults[decoder] > _ALLOWANCE + _ALLOWANCE_A_PROBE * (len(moves) - 1)
        return moves == [OFF_BOARD] * FEW

    def moves(self, count: int) -> tuple[int, ...]:
        return tuple(self._moves[self.decoder][:count])

    @property
    def sees_marks(self) -> bool:
        """Whether its answer ever depends on whose the marks are."""
        moves = self.moves(EVERY)
        return moves[::2] != moves[1::2]

    def answers(
        self, positions: list[int], seed: int, settings: Mapping[str, object] = {}
    ) -> list[int]:
        """Its moves there, as far as it gets."""
        moves = []
        with suppress(*FAILURES):
            for position in positions:
                self.asker.call.generators.seed(seed * len(TURN) + position)
                moves.append(self.decoder.move(self.asker.ask_afresh(position, SLOW, settings)))
        return moves

    @cached_property
    def looks_into_table(self) -> bool:
        """Whether it fails without its tables, as it is or with all its rates at 0."""
        call, asked = self.asker.call, probes(self.seat)[:FEW]
        gone = dict.fromkeys(call.tables)
        rates = {name: 0.0 for name, value in call.settings().items() if isinstance(value, float)}
        fails = any(len(self.answers(asked, 0, each)) < FEW for each in (rates | gone, gone))
        call.state.restore()
        return fails

    @cached_property
    def uses_table(self) -> bool:
        """Whether emptying its tables changes an answer. Rules of thumb can hide that."""
        call, asked = self.asker.call, probes(self.seat)[:SOME] + probes(self.seat)[-SOME:]
        with_tables, without = self.answers(asked, 0), []
        call.state.restore()
        with suppress(*FAILURES):
            for position in asked:
                call.generators.seed(position)
                call.state.restore_quickly()
                for table in call.tables.values():
                    learnt.empty(table)
                without.append(self.decoder.move(self.asker.ask(position, SLOW)))
        call.state.restore()
        return with_tables != without

    @property
    def soundness(self) -> float:
        """The share of its moves that keep the position's minimax value."""
        values = np.pad(
            MINIMAX_VALUES[probes(self.seat)[:SOME]], ((0, 0), (0, 1)), constant_values=-2
        )
        return float((values[np.arange(SOME), self.moves(SOME)] == values.max(axis=1)).mean())

    def skill(self, count: int) -> Floats:
        """For each probe, 1 if its move was right."""
        right = np.pad(right_moves()[probes(self.seat)[:count]], ((0, 0), (0, 1)))
        return np.asarray(right[np.arange(len(right)), self.moves(count)], float)
