"""What temporal-difference learners share. Each rule adds only its target."""

import functools
import inspect
from collections.abc import Callable
from typing import NamedTuple, ParamSpec, TypeVar

from tttlab import checks
from tttlab.agents.interface import Clock, Rng, Step
from tttlab.agents.schedules import (
    ALPHA,
    ALPHA_POWER,
    EPSILON,
    EPSILON_END,
    EPSILON_START,
    Alpha,
    Epsilon,
    idle_settings,
    new_alpha,
    new_epsilon,
)
from tttlab.agents.table import INITIAL_VALUE, TIES, Table, new_table
from tttlab.agents.traits import Settings, Traits, having
from tttlab.game.fieldsets import pick, spread
from tttlab.game.naming import GameLike
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Policy

GAMMA = 1.0  # the discount for each of the agent's own moves

_Settings = ParamSpec("_Settings")
_Agent = TypeVar("_Agent")


def epsilon_greedy(table: Table, position: int, epsilon: float, rng: Rng) -> int:
    explore = rng.random() < epsilon
    greedy, allowed = table.greedy[position], table.allowed[position]
    move = pick(allowed if explore else greedy, rng)
    table.expect(position, move)
    return move


class Estimates(NamedTuple):
    table: Table
    alpha: Alpha
    gamma: float
    epsilon: Epsilon

    def act(self, position: int, clock: Clock, rng: Rng) -> int:
        return epsilon_greedy(self.table, position, self.epsilon.at(clock), rng)

    def moved(self, value: float, step: Step, future: float) -> float:
        """value + alpha (reward + gamma future - value), where the last step has no future."""
        target = step.reward + (0.0 if step.last else self.gamma * future)
        alpha = self.alpha.at_visit(self.table.visits[step.position, step.move] + 1)
        return value + alpha * (target - value)

    def update(self, step: Step, future: float) -> None:
        """Move the value of the step's move towards its reward plus the discounted `future`."""
        value = self.moved(self.table.values[step.position, step.move], step, future)
        self.table.store(step.position, step.move, value, 1)

    def policy(self, out: Policy) -> None:
        spread(self.table.greedy, out)


def action_values(
    *,
    alpha: float | str = ALPHA,
    alpha_power: float = ALPHA_POWER,
    gamma: float = GAMMA,
    epsilon: float | str = EPSILON,
    epsilon_start: float = EPSILON_START,
    epsilon_end: float = EPSILON_END,
    epsilon_episodes: int | None = None,
    initial_value: float = INITIAL_VALUE,
    mask_illegal: bool = False,  # true: choices and targets skip taken fields
    ties: str = TIES,
    symmetry: bool = False,  # share values between rotated and mirrored boards
    game: GameLike = TICTACTOE,
) -> Estimates:
    """A Q table, with the schedules by which it learns and explores."""
    return Estimates(
        new_table(
            initial_value, ties=ties, mask_illegal=mask_illegal, symmetry=symmetry, game=game
        ),
        new_alpha(alpha, alpha_power),
        checks.number("gamma", gamma, 0, 1),
        new_epsilon(epsilon, epsilon_start, epsilon_end, epsilon_episodes),
    )


def _traits(settings: Settings) -> Traits:
    return Traits(may_err=not settings["mask_illegal"], idle=idle_settings(settings))


def _taking_settings_of(
    build: Callable[_Settings, Estimates],
) -> Callable[[Callable[..., _Agent]], Callable[_Settings, _Agent]]:
    def decorate(finish: Callable[..., _Agent]) -> Callable[_Settings, _Agent]:
        own = list(inspect.signature(finish).parameters.values())[1:]

        @functools.wraps(finish)
        def factory(*args: _Settings.args, **kwargs: _Settings.kwargs) -> _Agent:
            further = {each.name: kwargs.pop(each.name) for each in own if each.name in kwargs}
            return finish(build(*args, **kwargs), **further)

        named = {each.name: each.replace(kind=each.KEYWORD_ONLY) for each in own}
        parameters = {**inspect.signature(build).parameters, **named}
        vars(factory)["__signature__"] = inspect.Signature(list(parameters.values()))
        return having(_traits)(factory)

    return decorate


q_settings = _taking_settings_of(action_values)
"""Turns a function of `Estimates` into a factory that takes `action_values`' settings too."""
