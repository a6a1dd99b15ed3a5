"""All seeds of a run, trained a little at a time on all cores."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tttlab.agents.interface import Agent, parts
from tttlab.agents.pool import Past, pool_in
from tttlab.agents.table import tables_in
from tttlab.agents.weights import divergence
from tttlab.errors import InputError, LabError
from tttlab.exact.outcomes import BY_SEAT, PROOFS, SEAT_OUTCOMES, is_policy
from tttlab.game.rules import TICTACTOE
from tttlab.game.tables import Floats, Policy, legal, require_same_game
from tttlab.loop.ingredients import Ingredients, is_users
from tttlab.training.checkpoints import EXACT, OPPONENT_EXACT, RATES, SECONDS, play_segment
from tttlab.training.entrant import Entrant, Rule, Search
from tttlab.training.plan import Plan
from tttlab.training.replicate import Replicate
from tttlab.training.rivals import NOBODY, OPPONENT, Against
from tttlab.training.sizes import checkpoints_at_once, is_large, kept_seeds, wave_size
from tttlab.training.snapshot import Snapshot, new_policy
from tttlab.usercode import watching

SIDES = ("agent", "opponent")

_PREFIXES = ("exact", "opponent_exact")
# A seed plays about this long at a time, so that a request to stop is soon heard.
_SLICE_SECONDS = 0.05
_NO_POLICY = (
    "policy(out) must fill every row of `out`, in place, with probabilities that add up to 1. "
    "If it does, look for NaN among the values: updating a move that is not allowed makes one."
)


class Advance(NamedTuple):
    """What one seed has done since its last advance."""

    seed: int
    episodes: int
    rows: Floats  # the metrics at each checkpoint that it passed
    kept: dict[str, Snapshot]  # by side, once it has ended


def _write_policy(agent: Agent, out: Policy) -> None:
    agent.policy(out)


def _write_values(agent: Any, out: Floats) -> None:
    agent.write_values(out)


def _writes_values(player: object) -> bool:
    return hasattr(player, "write_values") and not tables_in(player)


def metrics_of(agent: Any, opponent: Any, against: Against = NOBODY) -> tuple[str, ...]:
    """Of two entrants, or of anything else that has `learns`, `estimates` and `reports`."""
    graded = [agent, opponent] if opponent and opponent.learns else [agent]
    flags = [_PREFIXES[n] for n, each in enumerate(graded) if each.estimates]
    flags += [f"vs/{name}" for name, each in against.players.items() if each.estimated]
    flags += [f"vs/{OPPONENT}"] if against.opponent and (opponent or agent).estimates else []
    return (
        *(RATES + EXACT),
        *(OPPONENT_EXACT if len(graded) > 1 else ()),
        *against.metrics,
        *(f"agent/{name}" for name in agent.reports),
        SECONDS,
        *(f"{prefix}/estimated" for prefix in flags),
    )


def _require_pair(agent: Entrant, opponent: Entrant | None) -> None:
    own, other = (getattr(each, "agent", None) for each in (agent, opponent))
    if pool_in(own):
        raise InputError("A pool can only be the opponent, as it has no one policy to grade.")
    if not agent.compiles and (opponent is None or isinstance(other, Past)):
        raise InputError(
            f"opponent={'past' if opponent else 'self'} needs a compiled agent, as a Python class "
            "plays one side at a time. Use opponent=python with the same source."
        )


class Training:
    def __init__(
        self, agent: Entrant, opponent: Entrant | None, plan: Plan, against: Against = NOBODY
    ) -> None:
        """Compile what can be. With no `opponent`, the agent plays both sides."""
        _require_pair(agent, opponent)
        if against.opponent and isinstance(opponent, Search):
            opponent = Search(opponent.search, on_both_sides=True)
        game = agent.game or plan.game
        require_same_game(game, "The agent", plan.game, "the run")
        if opponent and opponent.game:
            require_same_game(game, "The agent", opponent.game, "the opponent")
        self.metrics, self._plan = metrics_of(agent, opponent, against), plan
        self._replicate = partial(Replicate, agent, opponent, plan, against=against)
        self._entrants = [each for each in (agent, opponent) if each]
        self._checkpoints = np.array(plan.checkpoint_episodes(), np.int64)
        self._pace = 100  # episodes at a time
        self._play: Callable[..., None] = play_segment
        self._policy_writers = [_write_policy, _write_policy]
        self._value_writers = [_write_values, _write_values]
        self._threads = 0
        self._entered: dict[int, Replicate] = {}  # seeds that are ready, and have not begun
        if all(each.compiles for each in self._entrants):
            from tttlab.loop.compiler import compiled, thread_count  # numba is slow to import

            model = self._entered[plan.seed] = self._replicate(plan.seed)
            # A user's rule may have been written for tic-tac-toe's sizes.
            classes = [type(part) for player in model.players for part in parts(player)]
            has_doubt = plan.game != TICTACTOE and any(
                map(is_users, Ingredients(classes).functions)
            )
            build = partial(compiled, check_indices=has_doubt)
            rows = np.zeros((1, len(self.metrics)))
            self._play = build(play_segment, *model.arguments(self._checkpoints, rows))
            players = (model.agent, model.opponent)
            for n, each in enumerate(players):
                if not pool_in(each):
                    self._policy_writers[n] = build(_write_policy, each, new_policy(plan.game))
                if _writes_values(each):
                    self._value_writers[n] = build(_write_values, each, new_policy(plan.game))
            self._threads = thread_count()

    def advances(self, wants_stop: Callable[[], bool] = lambda: False) -> Iterator[Advance]:
        """Train until done or stopped."""
        first = self._plan.seed
        # Uncompiled players share Python's global generators, so their seeds go one by one, and
        # in this thread, where debuggers work.
        pool = ThreadPoolExecutor(self._threads or 1)
        size, each = (wave_size(self._plan.game), pool.map) if self._threads else (1, map)

        active: dict[int, Replicate] = {}

        def advance(seed: int) -> Advance | None:
            if wants_stop():
                return None
            if seed not in active:
                entered = self._entered.pop(seed, None)
                active[seed] = entered or self._replicate(seed)
            done = self._advance(active[seed])
            if active[seed].played == self._plan.episodes:
                return done._replace(kept=self._kept(active.pop(seed)))
            return done

        try:
            # The short wave goes first: means appear during the last one, which should be long.
            for end in range(first + self._plan.seeds, first, -size)[::-1]:
                wave = list(range(max(first, end - size), end))
                while wave and not wants_stop():
                    yield from filter(None, each(advance, wave))
                    wave = list(active)
            nothing = np.zeros((0, len(self.metrics)))
            yield from (Advance(seed, 0, nothing, self._kept(active[seed])) for seed in active)
        finally:
            pool.shutdown(cancel_futures=True)

    def _advance(self, replicate: Replicate) -> Advance:
        played, pace, began = replicate.played, self._pace, time.perf_counter()
        # An uncompiled checkpoint takes seconds, and each of its calls is watched by itself.
        rows = np.zeros(
            (checkpoints_at_once(self._plan.game) if self._threads else 1, len(self.metrics))
        )
        with watching("The rule's act, learn or policy" if self._threads else None):
            rows = replicate.advance(self._play, self._checkpoints, rows, pace)
        if replicate.played - played == pace and time.perf_counter() - began < _SLICE_SECONDS:
            self._pace = 2 * pace

        self._require_no_divergence(replicate)
        rows[:, self.metrics.index(SECONDS) + 1 :] = 1.0  # the flags, unless they are set below
        sides = zip(self._entrants, replicate.players, _PREFIXES, strict=False)
        for entrant, player, prefix in sides:
            estimated = np.array(entrant.estimated(player, len(rows)), bool)
            if f"{prefix}/win" in self.metrics:
                self._amend(rows, prefix, estimated)
        if (flag := f"vs/{OPPONENT}/estimated") in self.metrics:
            rows[:, self.metrics.index(flag)] = estimated
        return Advance(replicate.seed, replicate.played - played, rows, {})

    def _require_no_divergence(self, replicate: Replicate) -> None:
        rewards = self._plan.rewards
        largest = max(map(abs, astuple(rewards))) + abs(rewards.step) * self._plan.game.longest
        for side, player in zip(SIDES, replicate.players, strict=False):
            if sign := divergence(player, largest):
                raise LabError(
                    f"The {side} diverged in the first {replicate.played:,} episodes of seed "
                    f"{replicate.seed}: {sign}. Lower its learning rate."
                )

    def _amend(self, rows: Floats, prefix: str, estimated: NDArray[np.bool_]) -> None:
        start = self.metrics.index(f"{prefix}/{BY_SEAT[0]}")
        totals = rows[:, start : start + len(BY_SEAT)].reshape(-1, len(SEAT_OUTCOMES)).sum(axis=1)
        if not (abs(totals - 1) < 1e-5).all():  # a user's rule may give a policy that is none
            raise LabError(_NO_POLICY)
        if f"{prefix}/estimated" in self.metrics:
            rows[:, self.metrics.index(f"{prefix}/estimated")] = estimated
            for proof in PROOFS:  # samples give none
                rows[estimated, self.metrics.index(f"{prefix}/{proof}")] = 0.0

    def _kept(self, replicate: Replicate) -> dict[str, Snapshot]:
        game, kept = self._plan.game, {}
        if replicate.seed - self._plan.seed >= kept_seeds(game):
            return {}
        for n, entrant in enumerate(self._entrants):
            if n and not entrant.learns and (is_large(game) or isinstance(entrant, Search)):
                continue  # its settings say all that its gigabyte, or its sampling, would
            if pool_in(player := replicate.players[n]):
                continue
            self._policy_writers[n](player, policy := new_policy(game) if n else replicate.policy)
            if not is_policy(game, policy):
                raise LabError(_NO_POLICY)
            (values, visits), (estimated,) = entrant.memory(player), entrant.estimated(player, 1)
            if _writes_values(player):
                self._value_writers[n](player, values := new_policy(game))
                values[~legal(game) & (policy == 0)] = -np.inf
            learnt = entrant.learnt(player) if isinstance(entrant, Rule) else {}
            kept[SIDES[n]] = Snapshot(
                game, policy, values, visits, estimated, replicate.played, learnt
            )
        return kept
