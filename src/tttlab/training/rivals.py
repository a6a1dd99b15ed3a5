"""The players of `against`, and each checkpoint's exact results against them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tttlab.agents.pool import pool_in
from tttlab.errors import SettingError
from tttlab.exact.outcomes import meet
from tttlab.game.tables import (
    DRAW,
    INVALID,
    LOSS,
    OPPONENT_INVALID,
    OUTCOMES,
    WIN,
    Floats,
    Game,
    Policy,
    Tables,
    policy_shape,
    read_only,
)
from tttlab.loop.code_files import digest
from tttlab.training.snapshot import Snapshot

OPPONENT = "opponent"
RESULTS = ("win", "draw", "loss", "return")
MAX_RIVALS = 20
_WIDTH = len(RESULTS)


def rival_names(names: Iterable[str]) -> list[str]:
    """As they stand in metrics: a file without its folder, and only letters that MLflow allows."""
    short = [re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", name)[-1])[:100] for name in names]
    if len(set(short)) < len(short) or not all(name.strip(".") for name in short):
        raise SettingError(f"against needs another name for each player, and has {short}.")
    if len(short) > MAX_RIVALS:
        raise SettingError(f"against may list at most {MAX_RIVALS} players.")
    return short


class Rivals(NamedTuple):
    """As the compiled loop holds them."""

    policies: Floats  # [rival, position, move]
    crowd: Floats  # the same for the members of the opponent's pool, or for the opponent alone
    limits: Floats  # their cumulative shares. Empty if the opponent is no rival
    chances: Floats  # working memory, by outcome

    def grade(self, tables: Tables, policy: Policy, reach: Floats, out: Floats) -> None:
        """Fill `out` with the RESULTS against each rival, and then against the opponent."""
        for column in range(len(out)):
            out[column] = 0.0
        count, passed = len(self.policies), 0.0
        for n in range(count):
            self._add(tables, policy, self.policies[n], 1.0, reach, out[n * _WIDTH :])
        for n in range(len(self.limits)):
            share, passed = self.limits[n] - passed, self.limits[n]
            if share:
                self._add(tables, policy, self.crowd[n], share, reach, out[count * _WIDTH :])

    def _add(
        self,
        tables: Tables,
        policy: Policy,
        other: Policy,
        share: float,
        reach: Floats,
        out: Floats,
    ) -> None:
        chances = self.chances
        for seat in range(2):
            meet(tables, policy, other, seat, reach, chances)
            won, lost = chances[WIN] + chances[OPPONENT_INVALID], chances[LOSS] + chances[INVALID]
            out[0] += share * won / 2
            out[1] += share * chances[DRAW] / 2
            out[2] += share * lost / 2
        out[3] = out[0] - out[2]


@dataclass(frozen=True)
class Against:
    players: Mapping[str, Snapshot] = field(default_factory=dict)  # by name
    opponent: bool = False  # whether the run's own is among them

    def __bool__(self) -> bool:
        return bool(self.players or self.opponent)

    @property
    def names(self) -> list[str]:
        return [*self.players, *[OPPONENT] * self.opponent]

    @property
    def metrics(self) -> list[str]:
        return [f"vs/{name}/{result}" for name in self.names for result in RESULTS]

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: digest([each.policy.tobytes()]) for name, each in self.players.items()}

    @cached_property
    def _policies(self) -> Floats:
        return read_only(np.array([each.policy for each in self.players.values()], np.float64))

    def rivals(self, game: Game, opponent: object = None) -> Rivals:
        """For one seed. Unless its `opponent` is a pool, that one's policy is due in `crowd[0]`."""
        shape, pool = policy_shape(game), pool_in(opponent) if self.opponent else None
        crowd = pool.chances if pool else np.zeros((int(self.opponent), *shape))
        limits = pool.limits if pool else np.ones(len(crowd))
        return Rivals(self._policies.reshape(-1, *shape), crowd, limits, np.zeros(len(OUTCOMES)))


NOBODY = Against()
