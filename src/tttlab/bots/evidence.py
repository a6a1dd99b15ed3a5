"""How well a reading makes a bot play. Nobody writes a bot to block when it could win."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tttlab.exact.outcomes import chances
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import WIN, Floats, Policy, read_only
from tttlab.game.tictactoe import LEGAL, MINIMAX_VALUES, MOVER, OUTCOME, RANDOM_POLICY, SUCCESSOR

_Rival = TypeVar("_Rival")
_SIGMAS, _CLEAR_LEAD = 3.0, 0.15
_ODDS_FOR_RULES = 2.5
"""A bot that only blocks looks, with the marks swapped, twice as good: like one that only wins."""


@cache
def right_moves() -> NDArray[np.bool_]:
    """Per position and field: it wins at once if any move does, and else is as good as any."""
    values = MINIMAX_VALUES
    wins = LEGAL & (OUTCOME[SUCCESSOR[:, :-1], MOVER[:, None]] == WIN)
    best = values == values.max(axis=1, keepdims=True)
    return read_only(np.asarray(np.where(wins.any(axis=1, keepdims=True), wins, best), np.bool_))


def share_sound(positions: Sequence[int], moves: Sequence[int]) -> float:
    """That of the moves which keep the position's minimax value."""
    values = np.pad(MINIMAX_VALUES[list(positions)], ((0, 0), (0, 1)), constant_values=-np.inf)
    return float((values[np.arange(len(values)), moves] == values.max(axis=1)).mean())


def gain(policy: Policy, seat: int) -> float:
    """Its wins minus losses against a random player, beyond those of another random player."""
    own, plain = (chances(TICTACTOE, each, RANDOM_POLICY, seat) for each in (policy, RANDOM_POLICY))
    return own["win"] - own["loss"] - plain["win"] + plain["loss"]


def clear_leader(gains: Sequence[float]) -> int | None:
    """The index of the one that has learnt much, and much more than the others."""
    *others, best = sorted(gains)
    return gains.index(best) if best > max([*others, _CLEAR_LEAD]) + _CLEAR_LEAD else None


def _clearly_better(these: Floats, those: Floats, odds: float) -> bool:
    """A paired test on how right two readings were, question by question."""
    gains = these - those
    if gains.sum() <= _SIGMAS * np.sqrt((gains**2).sum()):
        return False
    return bool(gains[gains > 0].sum() >= odds * -gains[gains < 0].sum())


def unbeaten(
    rivals: Sequence[_Rival], score: Callable[[_Rival], Floats], *, is_learnt: bool
) -> list[_Rival]:
    """The readings than which the best one is not clearly better."""
    scores = [score(rival) for rival in rivals]
    best, odds = max(scores, key=np.sum), 1.0 if is_learnt else _ODDS_FOR_RULES
    return [
        r for r, own in zip(rivals, scores, strict=True) if not _clearly_better(best, own, odds)
    ]
