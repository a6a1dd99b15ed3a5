"""A network from a position's features, through hidden layers of ReLUs, to linear outputs.

It learns by Adam (Kingma and Ba, 2015, in the form that ends their section 2), at a rate that falls
linearly to 0 over the run.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tttlab import checks
from tttlab.agents.features import Features, new_features
from tttlab.agents.interface import Clock, Rng
from tttlab.agents.vectors import LANES, Singles, span, total, where_positive, zeros
from tttlab.errors import SettingError
from tttlab.game import fieldsets
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Integers, Policy

HIDDEN = 128
LEARNING_RATE = 0.001
MAX_WIDTH, MAX_LAYERS = 4096, 8

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, np.float32(1e-8)
_TINY = np.float32(1e-30)
# Weights start uniform within these bounds. Small outputs leave the first choices to exploration.
_FIRST_BOUND, _OUTPUT_BOUND = 0.4, 0.1


class Weights(NamedTuple):
    """A matrix and Adam's state for it. Rows are padded to whole vectors, with 0s that stay 0."""

    now: Singles
    gradient: Singles  # summed since the last step
    mean: Singles  # of recent gradients
    square: Singles  # the same of their squares
    columns: int

    def descend(self, rate: np.float32) -> None:
        for row in range(len(self.now)):
            for number in range(self.now.shape[1] // LANES):
                at = row, span(number)
                g = self.gradient[at]
                mean = np.float32(_BETA1) * self.mean[at] + np.float32(1 - _BETA1) * g
                square = np.float32(_BETA2) * self.square[at] + np.float32(1 - _BETA2) * g * g
                self.now[at] -= rate * mean / (np.sqrt(square) + _EPSILON)
                # An idle unit's would decay into denormal numbers, which are very slow.
                self.mean[at] = where_positive(mean * mean - _TINY, mean)
                self.square[at] = where_positive(square - _TINY, square)
                self.gradient[at] = zeros()

    def copy_from(self, other: "Weights") -> None:
        for row in range(len(self.now)):
            for number in range(self.now.shape[1] // LANES):
                self.now[row, span(number)] = other.now[row, span(number)]

    def draw(self, bound: float, rng: Rng) -> None:
        self.now[:, : self.columns] = bound * (2 * rng.random((len(self.now), self.columns)) - 1)

    def arrays_to_save(self) -> dict[str, Singles]:
        return {name: getattr(self, name)[:, : self.columns] for name in ("now", "mean", "square")}


Middle = tuple[Weights, ...] | None
"""Between hidden layers, each [unit below, unit above], with a last row of biases.

Functions take it as an argument, as only then does the compiler leave their code out for None.
"""


def _forward(middle: Middle, hidden: Singles, active: Integers) -> None:
    if middle is not None:
        for layer in range(len(middle)):
            weights, count = middle[layer].now, 0
            for unit in range(len(weights) - 1):
                active[layer, count] = unit
                count += int(hidden[layer, unit] > 0)
            active[layer, -1] = count
            for number in range(weights.shape[1] // LANES):
                units = span(number)
                sums = zeros() + weights[len(weights) - 1, units]
                for n in range(count):
                    sums += hidden[layer, active[layer, n]] * weights[active[layer, n], units]
                hidden[layer + 1, units] = where_positive(sums, sums)


def _backward(middle: Middle, hidden: Singles, blame: Singles, active: Integers) -> None:
    if middle is not None:
        for layer in range(len(middle) - 1, -1, -1):
            weights, gradient, above = middle[layer].now, middle[layer].gradient, layer + 1
            for number in range(weights.shape[1] // LANES):
                units = span(number)
                passed = where_positive(hidden[above, units], blame[above, units])
                gradient[len(weights) - 1, units] += passed
                for n in range(active[layer, -1]):
                    unit = active[layer, n]
                    gradient[unit, units] += hidden[layer, unit] * passed
                    blame[layer, unit] += total(weights[unit, units] * passed)
                blame[above, units] = zeros()


def _descend(middle: Middle, rate: np.float32) -> None:
    if middle is not None:
        for weights in middle:
            weights.descend(rate)


def _copy(middle: Middle, source: Any) -> None:
    if middle is not None:
        for layer in range(len(middle)):
            middle[layer].copy_from(source[layer])


class Network(NamedTuple):
    """A sample takes `forward`, `output`, `add_error` and `backward`. A batch ends with `step`."""

    features: Features
    first: Weights  # [feature, hidden unit]
    middle: Middle
    second: Weights  # [output, unit of the last hidden layer]
    bias: Weights  # [0, output]
    learning_rate: float
    decay: Floats  # Adam's two betas, to the power of the steps so far
    peak: Floats  # [0]: the largest output that a batch has ended on, which shows divergence
    losses: Floats  # their sum and number since they were last reported, and what that gave
    # Of the latest sample:
    hidden: Singles  # [layer, unit]
    blame: Singles  # [layer, unit]: the derivative of the loss by it
    present: Integers  # the features that are 1, and in the last place their number
    active: Integers  # [layer]: the same for the units above 0, which alone take part

    def forward(self, position: int) -> None:
        self.present[-1] = count = self.features.list_present(position, self.present)
        for number in range(self.first.now.shape[1] // LANES):
            units, sums = span(number), zeros()
            for n in range(count):
                sums += self.first.now[self.present[n], units]
            self.hidden[0, units] = where_positive(sums, sums)
        _forward(self.middle, self.hidden, self.active)

    def output(self, index: int) -> float:
        row, top, sums = np.int64(index), len(self.hidden) - 1, zeros()
        for number in range(self.second.now.shape[1] // LANES):
            sums += self.hidden[top, span(number)] * self.second.now[row, span(number)]
        return float(total(sums) + self.bias.now[0, row])

    def best(self, position: int) -> tuple[int, float]:
        """Go `forward`, and return the legal move with the highest output, and that output."""
        self.forward(position)
        rest = fieldsets.bits(self.features.free[position])
        best, highest = fieldsets.first(rest), -math.inf
        while rest:
            move = fieldsets.first(rest)
            value = self.output(move)
            best = move if value > highest else best
            highest = value if value > highest else highest
            rest &= rest - 1
        return best, highest

    def policy(self, out: Policy) -> None:
        """Write the policy that takes the `best` move."""
        for position in range(len(out)):
            best, _ = self.best(position)
            for move in range(out.shape[1]):
                out[position, move] = move == best

    def add_error(self, index: int, error: float) -> None:
        """`error` is the derivative of the loss by that output."""
        row, top, scale = np.int64(index), len(self.hidden) - 1, np.float32(error)
        self.bias.gradient[0, row] += scale
        for number in range(self.second.now.shape[1] // LANES):
            units = span(number)
            self.second.gradient[row, units] += scale * self.hidden[top, units]
            self.blame[top, units] += scale * self.second.now[row, units]

    def backward(self) -> None:
        """Carry the errors that were added back to the first layer."""
        _backward(self.middle, self.hidden, self.blame, self.active)
        for number in range(self.first.now.shape[1] // LANES):
            units = span(number)
            blame = where_positive(self.hidden[0, units], self.blame[0, units])
            for n in range(self.present[-1]):
                self.first.gradient[self.present[n], units] += blame
            self.blame[0, units] = zeros()

    def step(self, clock: Clock) -> None:
        """Move the weights against the gradient that has been added up, and clear it."""
        for index in range(self.bias.columns):
            self.peak[0] = max(self.peak[0], abs(self.output(index)))
        self.decay[0] *= _BETA1
        self.decay[1] *= _BETA2
        unbiased = math.sqrt(1 - self.decay[1]) / (1 - self.decay[0])
        rate = np.float32(self.learning_rate * (1 - clock.episode / clock.episodes) * unbiased)
        self.first.descend(rate)
        _descend(self.middle, rate)
        self.second.descend(rate)
        self.bias.descend(rate)

    def add_loss(self, loss: float) -> None:
        self.losses[0] += loss
        self.losses[1] += 1

    def mean_loss(self) -> float:
        """Of the samples since this was last asked. NaN comes before the first."""
        if self.losses[1]:
            self.losses[2] = self.losses[0] / self.losses[1]
        self.losses[0] = self.losses[1] = 0.0
        return float(self.losses[2])

    def copy_from(self, other: "Network") -> None:
        self.first.copy_from(other.first)
        _copy(self.middle, other.middle)
        self.second.copy_from(other.second)
        self.bias.copy_from(other.bias)

    def draw_start(self, rng: Rng) -> None:
        self.first.draw(_FIRST_BOUND, rng)
        self.second.draw(_OUTPUT_BOUND / math.sqrt(self.second.columns), rng)
        for weights in self.middle or ():
            weights.draw(math.sqrt(6 / len(weights.now)), rng)  # He et al., 2015

    def arrays_to_save(self) -> dict[str, Floats]:
        return {"decay": self.decay}


def _new_weights(rows: int, columns: int) -> Weights:
    shape = rows, columns + -columns % LANES
    now, gradient, mean, square = (np.zeros(shape, np.float32) for _ in range(4))
    return Weights(now, gradient, mean, square, columns)


def _widths(hidden: int | Sequence[int]) -> list[int]:
    listed = hidden if isinstance(hidden, list | tuple) else [hidden]
    if not 1 <= len(listed) <= MAX_LAYERS:
        raise SettingError(f"hidden must list 1 to {MAX_LAYERS} layers, as in [128,128].")
    return [checks.whole("hidden", width, 1, MAX_WIDTH) for width in listed]


def new_network(
    outputs: int,
    *,
    hidden: int | Sequence[int] = HIDDEN,
    learning_rate: float = LEARNING_RATE,
    game: GameLike = TICTACTOE,
) -> Network:
    """`hidden` is a layer's width, or a list of them. The weights are 0 until a seed draws them."""
    outputs, widths = checks.whole("outputs", outputs, 1, MAX_WIDTH), _widths(hidden)
    features, units = new_features(game), _new_weights(len(widths), max(widths)).now
    return Network(
        features,
        first=_new_weights(features.size, widths[0]),
        middle=tuple(_new_weights(below + 1, above) for below, above in pairwise(widths)) or None,
        second=_new_weights(outputs, widths[-1]),
        bias=_new_weights(1, outputs),
        learning_rate=checks.step_size("learning_rate", learning_rate),
        decay=np.ones(2),
        peak=np.zeros(1),
        losses=np.array([0, 0, np.nan]),
        hidden=units,
        blame=units.copy(),
        present=np.zeros(features.size, np.int64),
        active=np.zeros((len(widths), max(widths) + 1), np.int64),
    )
