"""The checkpoints of a training loop that the user drives."""

import reprlib
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tttlab import checks
from tttlab.errors import InputError
from tttlab.exact.outcomes import GRADES, PROOFS, grade, new_reach
from tttlab.game.tables import OUTCOMES, Game, tables_of
from tttlab.loop.compiler import compiled
from tttlab.players.api import as_agent
from tttlab.recording.records import require_storable
from tttlab.recording.results import Results
from tttlab.tracking.reading import load_agent
from tttlab.tracking.recorder import Recorder
from tttlab.training.checkpoints import EXACT, RATES, SECONDS
from tttlab.training.plan import Plan
from tttlab.training.rivals import Against, Rivals
from tttlab.training.snapshot import Snapshot, new_policy

_ESTIMATED = "exact/estimated"
_TAKEN_NAMES = ("run", "seed", "episode", "exact", "opponent_exact", "area", *RATES)


class TrackedRun:
    """What `with tttlab.track(…) as run` gives."""

    def __init__(self, recorder: Recorder, game: Game, seed: int, against: Against) -> None:
        self._recorder, self._game, self._seed, self._against = recorder, game, seed, against
        self._seconds = self._since = 0.0  # of the processor, outside checkpoints
        self._grade = compiled(
            grade, tables_of(game), new_policy(game), new_reach(game), np.empty(len(GRADES))
        )
        self._metrics: dict[int, dict[str, float]] = {}  # by episodes, in rising order
        self._latest: Snapshot | None = None
        self._earlier: Snapshot | None = None  # with which a resumed run had ended
        self._grade_rivals: Any = None
        self._window = 0
        self._ended = False

    @property
    def id(self) -> str | None:
        """The run's id in MLflow, which is a TARGET. None until the store has been reached."""
        return self._recorder.run_id

    def checkpoint(
        self,
        episodes: int,
        policy: Any,
        outcomes: Iterable[str] = (),
        metrics: Mapping[str, float] | None = None,
    ) -> dict[str, float]:
        """Grade `policy` exactly, log that as the result after `episodes` games, and return it.

        `policy` is anything that `tttlab.as_policy` takes. `outcomes` are those of the training
        games, oldest first, such as "win", "draw" and "loss". The last 1,000 of them count.
        `metrics` are numbers of your own, such as a loss.
        """
        if self._ended:
            raise InputError("This run has ended. Call checkpoint inside its `with` block.")
        seconds = self._seconds + time.process_time() - self._since
        episodes = checks.whole("episodes", episodes, 0, checks.MAX_EPISODES)
        if self._latest and episodes < self._latest.episodes:
            raise InputError(
                f"A checkpoint at {episodes:,} episodes cannot follow one at "
                f"{self._latest.episodes:,}. Count all games so far, and track each seed apart."
            )
        recent = Counter(deque(outcomes, Plan.window))
        for outcome in recent:
            checks.one_of("An outcome", outcome, OUTCOMES)
        own = _own_metrics({} if metrics is None else metrics)
        agent = replace(as_agent(policy, self._game), episodes=episodes)

        measured = _rates(recent) | self._grades(agent) | {SECONDS: seconds} | own
        if (reached := next(reversed(self._metrics), 0)) > episodes:
            say(
                f"The run goes on from {episodes:,} episodes, and had reached {reached:,}. The "
                "checkpoints after that are void."
            )
        self._keep(episodes, measured)
        self._latest, self._window = agent, max(self._window, recent.total())
        self._recorder.log(episodes, measured)
        self._seconds = seconds
        self._start_clock()
        return measured

    def _start_clock(self) -> None:
        self._since = time.process_time()

    def _keep(self, episodes: int, metrics: dict[str, float]) -> None:
        """A resumed loop may go back to its saved model, and what came after that is void."""
        while next(reversed(self._metrics), 0) > episodes:
            self._metrics.popitem()
        self._metrics.setdefault(episodes, {}).update(metrics)

    def _resume(self) -> None:
        if (found := self._recorder.reopen()) is None:
            return
        store, run, points = found
        for point in points:
            self._keep(point.step, {point.key: point.value})
        self._seconds = next(reversed(self._metrics.values()), {}).get(SECONDS, 0.0)
        self._window = Plan.window if "win_rate" in run.metrics else 0
        with suppress(InputError):  # a process that was killed has saved none
            agent = load_agent(store, run, "agent", self._seed)
            self._earlier = agent if points and agent.episodes == points[-1].step else None

    def _grades(self, agent: Snapshot) -> dict[str, float]:
        out = np.empty(len(GRADES))
        policy = np.array(agent.policy, np.float64, order="C")  # compiled code checks no type
        self._grade(tables_of(self._game), policy, new_reach(self._game), out)
        grades = dict(zip(EXACT, out.tolist(), strict=True))
        if against := self._against:
            out = np.empty(len(against.metrics))
            given = against.rivals(self._game), tables_of(self._game), policy, new_reach(self._game)
            self._grade_rivals = self._grade_rivals or compiled(Rivals.grade, *given, out)
            self._grade_rivals(*given, out)
            grades |= dict(zip(against.metrics, out.tolist(), strict=True))
            grades |= {
                f"vs/{n}/estimated": 1.0 for n, it in against.players.items() if it.estimated
            }
        if agent.estimated:
            grades |= {f"exact/{proof}": 0.0 for proof in PROOFS}  # samples prove nothing
        if agent.estimated or next(reversed(self._metrics.values()), {}).get(_ESTIMATED):
            grades[_ESTIMATED] = float(agent.estimated)
        return grades

    def _end(self, results: Results) -> Results:
        """`results` with all that was measured."""
        self._ended = True
        if not self._metrics:
            return results
        curves = pd.DataFrame(self._metrics.values()).fillna({_ESTIMATED: 0.0})
        curves.insert(0, "episode", list(self._metrics))
        curves.insert(0, "seed", self._seed)
        agent = self._latest or self._earlier
        snapshots = {("agent", self._seed): agent} if agent else {}
        return replace(results, curves=curves, snapshots=snapshots, window=self._window)


def _rates(recent: Counter[str]) -> dict[str, float]:
    games = recent.total()
    return {rate: recent[each] / games for rate, each in zip(RATES, OUTCOMES, strict=True) if games}


def _own_metrics(metrics: Mapping[str, Any]) -> dict[str, float]:
    if not isinstance(metrics, Mapping):
        raise InputError("metrics must be a dict such as {'loss': 0.3}.")
    require_storable(map(str, metrics))
    numbers = {}
    for name, value in metrics.items():
        if str(name).partition("/")[0] in _TAKEN_NAMES:
            raise InputError(f"tttlab has its own use for the metric {name}. Call yours my/{name}.")
        try:
            # A tensor's item() leaves its gradient behind.
            number = value.item() if hasattr(value, "item") else value
        except (ValueError, RuntimeError):  # it holds several
            number = None
        if not isinstance(number, Real):
            raise InputError(f"The metric {name} must be one number, not {reprlib.repr(value)}.")
        numbers[str(name)] = float(number)
    return numbers


def say(message: str) -> None:
    """Not a warning, which the many scripts that silence warnings would lose."""
    print(f"tttlab: {message}", file=sys.stderr)
