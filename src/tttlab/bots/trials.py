"""Tries a reading on positions late in the game, where even plain minimax answers at once."""

from collections import defaultdict
from functools import cache

import numpy as np

from tttlab.bots import evidence
from tttlab.bots.asking import DECODERS, Asker, Decoder, Reply
from tttlab.bots.leash import Stopped
from tttlab.game.tables import LEGAL, MOVER, OFF_BOARD, TURN, Floats

FEW, SOME, MANY = 12, 60, 400
_OPENERS = 2
_PATIENCE = 10.0
# What counts against a reading. One that names a taken field in a quarter of its answers is out.
_TAKEN, _NO_FIELD, _CRASH = 1.0, 2.5, 4.0
_ALLOWANCE, _ALLOWANCE_A_PROBE = 1.5, 0.25


@cache
def probes(seat: int) -> list[int]:
    """Pairs of positions with the same fields taken and no right move in common."""
    right = evidence.right_moves()
    alike = defaultdict(list)
    rng = np.random.default_rng(0)
    for position in rng.permutation(np.flatnonzero((seat == MOVER) & (TURN > 3) & (TURN < 8))):
        alike[LEGAL[position].tobytes()].append(int(position))
    rounds: list[list[tuple[int, int]]] = [[] for _ in range(4)]
    for positions in alike.values():
        for pairs in rounds:
            pair = next(
                ((a, b) for a in positions for b in positions if not (right[a] & right[b]).any()),
                None,
            )
            if pair:
                pairs.append(pair)
                positions[:] = [each for each in positions if each not in pair]
    pairs = [pair for each in rounds for pair in each]
    pairs.insert(0, pairs.pop(max(range(len(pairs)), key=lambda n: TURN[pairs[n][0]])))
    return [position for pair in pairs for position in pair][:MANY]


class Trial:
    def __init__(self, asker: Asker, seat: int, moves: str | None) -> None:
        self.asker, self.seat = asker, seat
        self.error: tuple[BaseException, int] | None = None
        self._faults = {each: 0.0 for each in DECODERS if moves in (None, each[0])}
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

    def survives(self, count: int, opening_seconds: float = _PATIENCE) -> bool:
        """Whether it keeps to the rules in the first `count` probes."""
        for number in range(len(self._replies), min(count, len(probes(self.seat)))):
            if not self._faults:
                break
            position = probes(self.seat)[number]
            self.asker.call.dice.seed(number // 2)  # so that chance cannot tell readings apart
            try:
                reply = self.asker.ask(
                    position, _PATIENCE if number >= _OPENERS else opening_seconds
                )
            except (Exception, SystemExit, Stopped) as error:
                reply, self.error = None, (error, position)
            self._replies.append(reply)
            for decoder in list(self._faults):
                move = OFF_BOARD if reply is None else self.asker.move(reply, decoder)
                self._moves[decoder].append(move)
                named = _NO_FIELD if move == OFF_BOARD else _TAKEN * (not LEGAL[position, move])
                self._faults[decoder] += _CRASH if reply is None else named
                if self._faults[decoder] > _ALLOWANCE + _ALLOWANCE_A_PROBE * number:
                    del self._faults[decoder]
        return bool(self._faults)

    def moves(self, count: int) -> tuple[int, ...]:
        return tuple(self._moves[self.decoder][:count])

    def sees_marks(self, count: int) -> bool:
        """Whether its answer ever depends on whose the marks are."""
        moves = self.moves(count)
        return moves[::2] != moves[1::2]

    def skill(self, count: int) -> Floats:
        right = np.pad(evidence.right_moves()[probes(self.seat)[:count]], ((0, 0), (0, 1)))
        return np.asarray(right[np.arange(len(right)), self.moves(count)], float)
