"""REINFORCE with a linear policy: a move's score is a weighted sum of the position's features."""

from typing import NamedTuple

import numpy as np

from tttlab.toolkit import Features, choose, new_features, softmax


class Linear(NamedTuple):
    features: Features
    weights: np.ndarray  # [feature, move]
    chances: np.ndarray  # [move]: working memory
    alpha: float

    def draw_start(self, rng):
        self.weights[:] = rng.normal(0, 0.1, self.weights.shape)

    def weigh(self, position, chances):
        for move in range(len(chances)):
            chances[move] = 0.0
            for n in range(self.features.size):
                chances[move] += self.weights[n, move] * self.features.at(position, n)
        softmax(chances, self.features.free[position])

    def act(self, position, clock, rng):
        self.weigh(position, self.chances)
        return choose(self.chances, rng)

    def learn(self, game, rng):
        for turn in game.turns():
            step = game.step(turn)
            self.weigh(step.position, self.chances)
            for move in range(len(self.chances)):
                change = self.alpha * game.reward * ((move == step.move) - self.chances[move])
                for n in range(self.features.size):
                    self.weights[n, move] += change * self.features.at(step.position, n)

    def policy(self, out):
        for position in range(len(out)):
            self.weigh(position, out[position])


def linear(alpha=0.02, game="tictactoe"):
    features = new_features(game)
    moves = features.rules.moves
    return Linear(features, np.zeros((features.size, moves)), np.zeros(moves), alpha)
