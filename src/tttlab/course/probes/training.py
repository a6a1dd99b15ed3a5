"""Trainings against random that can be repeated with one thing changed, and their results."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from tttlab.course.probes.instance import GameLog, Instance, Setup, Turn
from tttlab.course.tictactoe import RANDOM_POLICY
from tttlab.exact.outcomes import chances
from tttlab.game.rules import TICTACTOE

TRAINING, TEST = 1500, 600
LONG_TRAINING = 10_000
SURE = 4.0  # standard errors
SKILLED = 0.6  # more than any fixed order of fields has
SLIGHT = 0.3
Games = list[GameLog]


def each_game(
    setup: Setup, training: int = TRAINING, seats: Sequence[int] = (0, 1), luck: int = 0
) -> Iterator[GameLog]:
    """Another `luck` gives other games in training, and the same in the test."""
    instance = Instance(setup)
    for number in range(training + TEST):
        if number >= training:
            instance.stop_exploring()
        seed = number + luck * (number < training)
        yield instance.play(seats[number % len(seats)], seed=seed)


def train(setup: Setup, training: int = TRAINING, seats: Sequence[int] = (0, 1)) -> Games:
    """Games against random. In the last TEST of them, its eval_attrs are set."""
    return list(each_game(setup, training, seats))


def first_training(setup: Setup) -> Games:
    """A longer one if rewards make no difference at first: a class may begin by only exploring."""
    games = train(setup)
    return train(setup, LONG_TRAINING) if seats_ignoring_rewards(setup, games) else games


def plays_alike(setup: Setup, games: Games, first: int | None = None) -> bool:
    """Whether it has the same games, or at least the same `first` games."""
    return all(map(operator.eq, games[:first], each_game(setup, len(games) - TEST)))


def with_rewards(setup: Setup, **rewards: float | None) -> Setup:
    return replace(setup, rewards={**setup.rewards, **rewards})


def negated(setup: Setup, *outcomes: str) -> Setup:
    return with_rewards(setup, **{name: -(setup.rewards[name] or 0.0) for name in outcomes})


def _punishing_wins(setup: Setup) -> Setup:
    """By another amount than it paid, or a class that drops the sign would seem to hear nothing."""
    return with_rewards(negated(setup, "draw", "loss"), win=-3 * (setup.rewards["win"] or 0.0))


def in_test(games: Games, seat: int | None = None) -> Games:
    return [game for game in games[-TEST:] if seat in (None, game.seat)]


def turns_of(games: Games) -> list[Turn]:
    return [turn for game in games for turn in game.turns]


def lead(better: Games, worse: Games) -> float:
    """By how many standard errors the first games went better."""
    scores = [np.array([game.score for game in games]) for games in (better, worse)]
    error = np.sqrt(sum(each.var() / len(each) for each in scores))
    return float((scores[0].mean() - scores[1].mean()) / max(error, 0.01))


def skill(games: Games, seat: int) -> float:
    """Its wins minus losses in the test, less those of a random player."""
    chance = chances(TICTACTOE, RANDOM_POLICY, RANDOM_POLICY, seat)
    return fmean(game.score for game in in_test(games, seat)) - chance["win"] + chance["loss"]


def summary(games: Games) -> str:
    scores = np.array([game.score for game in games])
    return f"won {np.mean(scores > 0):.0%} and lost {np.mean(scores < 0):.0%}"


def seats_ignoring_rewards(setup: Setup, games: Games) -> list[int]:
    differing = [0, 0]
    others = each_game(_punishing_wins(setup), len(games) - TEST)
    for game, other in zip(games, others, strict=True):
        differing[game.seat] += game != other
        if min(differing) > len(games) / 20:
            return []
    # Through an epsilon that falls with every move, one seat has a slight effect on the other.
    return [seat for seat in (0, 1) if differing[seat] <= differing[1 - seat] / 10]
