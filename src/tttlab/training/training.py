"""All seeds of a run, trained on all cores."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

import numpy as np

from tttlab.agents.interface import Agent, parts
from tttlab.agents.python.adapter import PythonAgent
from tttlab.agents.python.recipe import PythonClass
from tttlab.errors import InputError, LabError
from tttlab.exact.outcomes import BY_SEAT, SEAT_OUTCOMES, is_policy
from tttlab.game.tables import Floats, Policy
from tttlab.training.checkpoints import EXACT, OPPONENT_EXACT, RATES, play_stretch
from tttlab.training.plan import Plan
from tttlab.training.replicate import Entrant, Replicate, learns
from tttlab.training.snapshot import Snapshot, new_policy, take_snapshot

if TYPE_CHECKING:
    import pandas as pd

SIDES = ("agent", "opponent")
KEPT_SEEDS = 20
"""The lowest seeds keep their agents. Any other is had again by running that seed alone."""

# Seeds advance together, so that their mean is known early, but in waves, to bound memory.
_WAVE = 128
# The episodes and checkpoints that a seed gets at a time: a few tenths of a second at most.
_COMPILED_SLICE = (250_000, 128)
_PYTHON_SLICE = (100, 1)
_PROGRESS_SECONDS = 0.1
_NO_POLICY = (
    "policy(out) must fill every row of `out`, in place, with probabilities that add up to 1. "
    "If it does, look for NaN among the values: updating a move that is not allowed makes one."
)


def _write_policy(agent: Agent, out: Policy) -> None:
    agent.policy(out)


def _require_sound(rows: Floats) -> None:
    """A rule of the user's may give a policy that is none, and its results would be nonsense."""
    for start in range(len(RATES), rows.shape[1] - len(EXACT) + 1, len(EXACT)):
        by_seat = rows[:, start : start + len(BY_SEAT)].reshape(-1, len(SEAT_OUTCOMES))
        if not np.allclose(by_seat.sum(axis=1), 1):
            raise LabError(_NO_POLICY)


def check_pairing(agent: object, opponent: object) -> None:
    if opponent is None and isinstance(agent, PythonClass):
        raise InputError(
            "opponent=self needs a compiled agent, as a Python class plays one side at a time. "
            "Use opponent=python with the same source."
        )
    for player in (agent,) if opponent is None else (agent, opponent):
        has_methods = all(hasattr(player, name) for name in ("act", "learn", "policy"))
        if not isinstance(player, PythonClass) and not (parts(player) and has_methods):
            raise InputError(
                "An agent must be a NamedTuple with the methods act, learn and policy, such as "
                f"tttlab.qlearn() returns. Got a {type(player).__name__}."
            )


class Training:
    """Compiles on construction and trains in `run`. Its results are valid however `run` ends."""

    def __init__(self, agent: Entrant, opponent: Entrant | None, plan: Plan) -> None:
        """With no `opponent`, the agent plays both sides."""
        check_pairing(agent, opponent)
        self.plan = plan
        self.checkpoints = np.array(plan.checkpoint_episodes(), np.int64)
        self.snapshots: dict[tuple[str, int], Snapshot] = {}
        """By side and seed."""
        self._entrants = (agent, opponent)
        self.metrics = RATES + EXACT + (OPPONENT_EXACT if learns(opponent) else ())
        self._graded_by_asking = [
            (side, prefix)
            for side, prefix in enumerate(("exact", "opponent_exact"))
            if isinstance(self._entrants[side], PythonClass)
        ]
        self._in_python = bool(self._graded_by_asking)
        self.metrics += tuple(f"{prefix}/estimated" for _, prefix in self._graded_by_asking)

        self._rows = np.zeros((plan.seeds, len(self.checkpoints), len(self.metrics)))
        self._measured = np.zeros(plan.seeds, np.int64)
        self._played = np.zeros(plan.seeds, np.int64)
        self._stop = threading.Event()
        self._play: Callable[..., None] = play_stretch
        self._policy_writers = [_write_policy, _write_policy]
        self._threads = 1
        if not self._in_python:
            self._compile()

    def _compile(self) -> None:
        from tttlab.loop.compiler import compiled, thread_count  # numba is slow to import

        model = Replicate(*self._entrants, self.plan, 0)
        self._play = compiled(play_stretch, *model.arguments(self.checkpoints, self._rows[0]))
        self._policy_writers = [
            compiled(_write_policy, player, new_policy())
            for player in (model.agent, model.opponent)
        ]
        self._threads = thread_count()

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        """Train until done or stopped, calling `on_progress` often, from this thread."""
        # Python classes share the global generators, so their seeds go one by one.
        size = 1 if self._in_python else _WAVE
        # The short wave goes first: means appear during the last one, which should be long.
        ends = range(self.plan.seeds, 0, -size)[::-1]
        with ThreadPoolExecutor(self._threads) as pool:
            for end in ends:
                if not self._stop.is_set():
                    self._run_wave(range(max(0, end - size), end), pool, on_progress)

    def _run_wave(
        self, numbers: range, pool: ThreadPoolExecutor, on_progress: Callable[[], None]
    ) -> None:
        active: dict[int, Replicate] = {}
        try:
            while not self._stop.is_set() and self._played[numbers[-1]] < self.plan.episodes:
                if self._in_python:
                    self._advance(numbers[0], active)  # here, where debuggers and Ctrl-C work
                else:
                    turns = [pool.submit(self._advance, number, active) for number in numbers]
                    while wait(turns, _PROGRESS_SECONDS).not_done:
                        on_progress()
                    for turn in turns:
                        turn.result()
                on_progress()
        except BaseException:
            self.stop()
            pool.shutdown()
            raise
        for replicate in active.values():
            self._keep(replicate)

    def _advance(self, number: int, active: dict[int, Replicate]) -> None:
        if self._stop.is_set():
            return
        if number not in active:
            active[number] = Replicate(*self._entrants, self.plan, self.plan.seed + number)
        replicate = active[number]
        limits = _PYTHON_SLICE if self._in_python else _COMPILED_SLICE
        replicate.advance(self._play, self.checkpoints, self._rows[number], *limits)
        _require_sound(self._rows[number, self._measured[number] : replicate.measured])
        self._mark_estimates(replicate, self._rows[number])
        self._played[number], self._measured[number] = replicate.played, replicate.measured
        if replicate.played == self.plan.episodes:
            self._keep(active.pop(number))

    def _mark_estimates(self, replicate: Replicate, rows: Floats) -> None:
        for side, prefix in self._graded_by_asking:
            player = (replicate.agent, replicate.opponent)[side]
            assert isinstance(player, PythonAgent)
            estimated = np.flatnonzero(player.estimated)
            rows[estimated, self.metrics.index(f"{prefix}/estimated")] = 1.0
            # Samples prove nothing.
            rows[estimated, self.metrics.index(f"{prefix}/unbeatable")] = 0.0

    def _keep(self, replicate: Replicate) -> None:
        if replicate.seed - self.plan.seed >= KEPT_SEEDS:
            return
        for side, player in enumerate((replicate.agent, replicate.opponent)):
            if self._entrants[side] is not None:
                policy = new_policy()
                self._policy_writers[side](player, policy)
                if not is_policy(policy):
                    raise LabError(_NO_POLICY)
                snapshot = take_snapshot(player, policy, replicate.played)
                self.snapshots[SIDES[side], replicate.seed] = snapshot

    def stop(self) -> None:
        """Ask `run` to return soon. Safe from any thread."""
        self._stop.set()

    @property
    def progress(self) -> float:
        return float(self._played.sum() / (self.plan.episodes * self.plan.seeds))

    @property
    def finished(self) -> bool:
        return bool(self._played.min() == self.plan.episodes)

    @property
    def common_checkpoints(self) -> int:
        """How many checkpoints every seed has passed."""
        return int(self._measured.min())

    @property
    def started_checkpoints(self) -> int:
        """How many checkpoints every seed that has a result at all has passed."""
        started = self._measured[self._measured > 0]
        return int(started.min()) if len(started) else 0

    def means(self, checkpoint: int) -> dict[str, float]:
        """Each metric's mean over the seeds that have passed that checkpoint."""
        rows = self._rows[self._measured > checkpoint, checkpoint]
        return dict(zip(self.metrics, rows.mean(axis=0).tolist(), strict=True))

    def curves(self) -> "pd.DataFrame":
        """A row per seed and checkpoint."""
        import pandas as pd  # slow to import, and checking a config does not need it

        passed = np.arange(len(self.checkpoints)) < self._measured[:, None]
        rows = self._rows.reshape(-1, len(self.metrics)) if passed.all() else self._rows[passed]
        frame = pd.DataFrame(rows, columns=list(self.metrics), copy=False)
        numbers, checkpoints = passed.nonzero()
        frame.insert(0, "episode", self.checkpoints[checkpoints])
        frame.insert(0, "seed", self.plan.seed + numbers)
        return frame
