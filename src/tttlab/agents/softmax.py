"""A choice among moves in proportion to the exponentials of their scores."""

import math
from typing import Any

from numpy.typing import NDArray

from tttlab.agents.interface import Rng


def softmax(scores: NDArray[Any], moves: int) -> None:
    """Turn a score for each move into its chance, in place. Only the set `moves` gets any."""
    highest, total = -math.inf, 0.0
    for move in range(len(scores)):
        if moves >> move & 1 and scores[move] > highest:
            highest = float(scores[move])
    for move in range(len(scores)):
        scores[move] = math.exp(float(scores[move]) - highest) if moves >> move & 1 else 0.0
        total += float(scores[move])
    for move in range(len(scores)):
        scores[move] = float(scores[move]) / total


def choose(weights: NDArray[Any], rng: Rng) -> int:
    """A move, with a chance in proportion to its weight."""
    total = 0.0
    for move in range(len(weights)):
        total += float(weights[move])
    drawn, passed, chosen = rng.random() * total, 0.0, 0
    for move in range(len(weights) - 1):
        passed += float(weights[move])
        chosen += int(passed <= drawn)
    return chosen
