"""One seed of a run: its two players, their random streams and how far they have got."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tttlab.agents.pool import Past, pool_in
from tttlab.exact.outcomes import new_reach
from tttlab.game.tables import OUTCOMES, Floats, Integers, tables_of
from tttlab.loop.episodes import Match
from tttlab.training.checkpoints import EXACT, RATES, Segment
from tttlab.training.entrant import as_entrant
from tttlab.training.plan import Plan
from tttlab.training.rivals import NOBODY, Against
from tttlab.training.snapshot import new_policy


class Replicate:
    def __init__(
        self, agent: object, opponent: object, plan: Plan, seed: int, against: Against = NOBODY
    ) -> None:
        """With no `opponent`, the agent plays both sides."""
        self.seed = seed
        self.played = 0
        self.measured = 0
        self._game, tables = plan.game, tables_of(plan.game)
        self._match = Match(
            tables,
            rewards=np.array([getattr(plan.rewards, outcome) for outcome in OUTCOMES]),
            step_reward=plan.rewards.step,
            opening_seat=int(plan.seat == "second"),
            swap_every=plan.swap_every if plan.seat == "alternate" else plan.episodes,
            episodes=plan.episodes,
            recent=np.zeros(min(plan.window, plan.episodes), np.uint8),
            positions=np.zeros(plan.game.longest + 1, tables.successor.dtype),
            moves=np.zeros(plan.game.longest, np.uint16),
            seats=np.zeros(plan.game.longest, np.uint8),
            turns=np.zeros((2, plan.game.longest), np.int64),
        )
        streams = np.random.SeedSequence(seed).spawn(2)
        self._rngs = [np.random.Generator(np.random.SFC64(stream)) for stream in streams]
        entrants = [as_entrant(each) for each in (agent, opponent) if each is not None]
        self._grade_opponent = any(each.learns for each in entrants[1:])
        self.players = [
            entrant.enter(side, streams[side], self._match.rewards, plan.rewards.step)
            for side, entrant in enumerate(entrants)
        ]
        if isinstance(last := self.players[-1], Past):
            self.players[-1] = last._replace(agent=self.players[0])
        self.agent, self.opponent = self.players[0], self.players[-1]
        self._against, self._reports, self._seconds = against, entrants[0].reports, np.zeros(1)
        self.policy = new_policy(plan.game)  # working memory: a new one costs as much as filling it

    def arguments(self, stops: Integers, rows: Floats) -> tuple[Any, ...]:
        """What `play_segment` takes to go on from here."""
        game, against = self._game, self._against
        rivals = against.rivals(game, self.opponent) if against else None
        if rivals and against.opponent and not pool_in(self.opponent):
            other = rivals.crowd[0]
        else:
            other = new_policy(game) if self._grade_opponent else np.zeros((0, game.moves))
        rivals_at = len(RATES) + len(EXACT) * (1 + self._grade_opponent)
        reports_at = rivals_at + len(against.metrics)
        columns = rivals_at, reports_at, reports_at + len(self._reports)
        memory = self._seconds, self.policy, other, new_reach(game)
        segment = Segment(self.played, stops, rows, *columns, *memory)
        reporter = self.agent if self._reports else None
        return (self.agent, self.opponent, *self._rngs, self._match, segment, rivals, reporter)

    def advance(
        self, play_segment: Callable[..., None], checkpoints: Integers, rows: Floats, episodes: int
    ) -> Floats:
        """Play up to `episodes` more. Fill and return one of `rows` for each checkpoint passed."""
        ahead = checkpoints[self.measured : self.measured + len(rows)]
        stop = min(self.played + episodes, int(ahead[-1]))
        rows = rows[: np.searchsorted(ahead, stop, side="right")]
        play_segment(*self.arguments(np.append(ahead[ahead < stop], stop), rows))
        self.played, self.measured = stop, self.measured + len(rows)
        return rows
