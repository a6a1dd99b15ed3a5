"""Puts a class through all the probes, in a process of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from unittest.mock import patch

import numpy as np

from tttlab.course.probes.game_ends import learns_across_games, replays_across_games
from tttlab.course.probes.instance import Setup
from tttlab.course.probes.interface import assumes_x_starts, keeps_live_board, move_format
from tttlab.course.probes.learning import learns_nothing, prefers_worse, too_little_exploration
from tttlab.course.probes.losses import never_hears_loss
from tttlab.course.probes.next_board import wrong_next_board
from tttlab.course.probes.training import TEST, first_training, plays_alike
from tttlab.course.probes.values import value_tables
from tttlab.errors import LabError
from tttlab.exact.faults import Finding
from tttlab.files import scratch_folder
from tttlab.usercode import MEGABYTES, PlayerError, Worker, tell

TIMEOUT = 120.0
_PATIENCE = 10.0
_Result = TypeVar("_Result")


@dataclass
class Examination:
    findings: list[Finding] = field(default_factory=list)
    failure: str | None = None  # why the first probe that gave no answer did not

    def note(self, news: Finding | str) -> None:
        if isinstance(news, Finding):
            self.findings.append(news)
        else:
            self.failure = self.failure or news


def _tried(probe: Callable[..., _Result], *args: object) -> _Result | None:
    """A probe that fails costs only its own answer."""
    try:
        return probe(*args)
    except PlayerError as error:
        tell(str(error))
        return None


def _probes(setup: Setup, side: str, unbeaten: bool) -> Iterator[Finding | None]:
    """After a fault that would explain the others, it goes on only if it can work around it."""
    if unbeaten:  # it has nothing to learn, but was graded only on games that X starts
        yield assumes_x_starts(setup, trainings=[0])
        return
    games = first_training(setup)
    yield (misnamed := move_format(games))
    if misnamed and sum(game.outcome == "invalid" for game in games) > len(games) / 2:
        return
    yield _tried(assumes_x_starts, setup)
    if not plays_alike(setup, games, first=TEST):
        yield _tried(prefers_worse, setup, games)
        raise LabError(
            "It played differently in two trainings with the same seeds. Draw random numbers only "
            "from `random`, from NumPy, or from a generator that it keeps."
        )
    if kept := _tried(keeps_live_board, setup, games):
        misread, setup = kept
        yield misread
        games = first_training(setup)
    for probe in (prefers_worse, learns_nothing):
        if finding := _tried(probe, setup, games):
            yield finding
            return
    tables, buffers = _tried(value_tables, setup) or (set(), set())
    if tables:
        yield _tried(wrong_next_board, setup, tables)
        runs_on = _tried(learns_across_games, setup, tables, "loss")
        yield (
            _tried(learns_across_games, setup, tables, "win")
            or runs_on
            or _tried(replays_across_games, setup, tables)
        )
        places = tables | buffers
        yield _tried(never_hears_loss, setup, games, places, side, bool(runs_on))
        yield _tried(too_little_exploration, setup, games)


def _seeded(make: Callable[..., Any], seed: object = None) -> Any:
    return make(np.random.randint(2**31) if seed is None else seed)  # noqa: NPY002


def _examine(setup: Setup, side: str, unbeaten: bool) -> None:
    with patch("numpy.random.default_rng", partial(_seeded, np.random.default_rng)):
        for finding in _probes(setup, side, unbeaten):
            if finding:
                tell(finding)


def examine(setup: Setup, side: str, timeout: float, unbeaten: bool = False) -> Examination:
    """What was found before a probe failed or ran out of time is kept."""
    result = Examination()
    with scratch_folder() as folder:
        try:
            with Worker(cwd=folder, megabytes=MEGABYTES, quiet=True) as worker:
                worker.call(
                    _examine,
                    setup,
                    side,
                    unbeaten,
                    patience=min(_PATIENCE, timeout),
                    timeout=min(2 * _PATIENCE, timeout) if unbeaten else timeout,
                    on_news=result.note,
                )
        except LabError as error:
            result.note(str(error))
    return result
