"""An ordinary run for a training loop that the user drives."""

import linecache
import reprlib
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from tttlab import checks
from tttlab.errors import InputError, LabError, describe
from tttlab.exact.outcomes import GRADES, PROOFS, grade, new_reach
from tttlab.game.rules import TICTACTOE, Rules, as_game
from tttlab.game.tables import OUTCOMES, tables_of
from tttlab.invocation import command_line
from tttlab.loop.code_files import code_digest, with_neighbours
from tttlab.loop.compiler import compiled
from tttlab.recording.params import plain, stored_params
from tttlab.recording.records import default_experiment, require_storable, version_tags
from tttlab.recording.results import Ending, Results, store_results
from tttlab.recording.signals import signals_held_back, termination_as_exit
from tttlab.targets.api import as_agent
from tttlab.tracking.address import Address, resolve_address
from tttlab.tracking.recorder import Record, Recorder
from tttlab.tracking.run import (
    FAILED,
    FINISHED,
    KILLED,
    LOOP_TAG,
    NAME_TAG,
    SHORT_NAME_TAG,
    SHOWN_CHARACTERS,
)
from tttlab.tracking.store import store_as_input
from tttlab.training.checkpoints import EXACT, RATES
from tttlab.training.plan import Plan
from tttlab.training.snapshot import Snapshot, new_policy

_RETRY_SECONDS = 120
_LONGEST_NAME = 200
_LARGEST_SEED = 2**63 - 1
_ESTIMATED = "exact/estimated"
_TAKEN_NAMES = ("run", "seed", "episode", "exact", "opponent_exact", "area", *RATES)
_NO_CHECKPOINT = "The run ended with no checkpoint. Call run.checkpoint(episodes, policy)."


class TrackedRun:
    """What `with tttlab.track(…) as run` gives."""

    def __init__(self, recorder: Recorder, game: Rules) -> None:
        self._recorder, self._game = recorder, game
        self._grade = compiled(
            grade, tables_of(game), new_policy(game), new_reach(game), np.empty(len(GRADES))
        )
        self._metrics: dict[int, dict[str, float]] = {}  # by episodes, in rising order
        self._latest: Snapshot | None = None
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

        measured = _rates(recent) | self._grades(agent) | own
        if (reached := next(reversed(self._metrics), 0)) > episodes:
            _say(
                f"The run goes on from {episodes:,} episodes, and had reached {reached:,}. The "
                "checkpoints after that leave its curves, but stay in MLflow's charts."
            )
        self._keep(episodes, measured)
        self._latest, self._window = agent, max(self._window, recent.total())
        self._recorder.log(episodes, measured)
        return measured

    def _keep(self, episodes: int, metrics: dict[str, float]) -> None:
        """A resumed loop may go back to its saved model, and what came after that is void."""
        while next(reversed(self._metrics), 0) > episodes:
            self._metrics.popitem()
        self._metrics.setdefault(episodes, {}).update(metrics)

    def _resume(self) -> None:
        for point in self._recorder.reopen():
            self._keep(point.step, {point.key: point.value})

    def _grades(self, agent: Snapshot) -> dict[str, float]:
        out = np.empty(len(GRADES))
        policy = np.ascontiguousarray(agent.policy, np.float64)  # compiled code checks no type
        self._grade(tables_of(self._game), policy, new_reach(self._game), out)
        grades = dict(zip(EXACT, out.tolist(), strict=True))
        if agent.estimated:
            grades |= {f"exact/{proof}": 0.0 for proof in PROOFS}  # samples prove nothing
        if agent.estimated or next(reversed(self._metrics.values()), {}).get(_ESTIMATED):
            grades[_ESTIMATED] = float(agent.estimated)
        return grades

    def _end(self, results: Results, seed: int) -> Results:
        """`results` with all that was measured."""
        self._ended = True
        if self._latest is None:
            return results
        curves = pd.DataFrame(self._metrics.values()).fillna({_ESTIMATED: 0.0})
        curves.insert(0, "episode", list(self._metrics))
        curves.insert(0, "seed", seed)
        snapshots = {("agent", seed): self._latest}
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


def track(
    name: str,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    experiment: str | None = None,
    uri: str | Path | None = None,
    *,
    game: Rules | str = TICTACTOE,
    resume: bool = False,
) -> AbstractContextManager[TrackedRun]:
    """Store what a `with` block reports through `run.checkpoint` as a run, however it ends.

    Runs with one `name` and the same `params` are seeds of one configuration. `seed` only labels
    the run: seeding is left to the loop. `experiment` and `uri` default as in a config. With
    `resume`, the latest unfinished run of this name, params and seed goes on, if there is one.
    """
    name = checks.text("name", name, _LONGEST_NAME)
    seed = _checked_seed(seed)
    game, resume = as_game(game), checks.flag("resume", resume)
    given = plain({} if params is None else params)
    experiment = default_experiment() if experiment is None else experiment
    address = resolve_address(None if uri is None else str(uri))
    script = _script(sys._getframe(1).f_code)

    tags = version_tags(game) | {LOOP_TAG: code_digest(script.values()), NAME_TAG: name}
    short_name = f"{name} seed={seed}"
    tags[SHORT_NAME_TAG] = (
        short_name if len(short_name) <= SHOWN_CHARACTERS else f"seed={seed} {name}"
    )
    stored = stored_params(name, seed, game, given)
    record = Record(checks.text("experiment", experiment, 250), name, stored, tags)
    results = Results(
        game=game,
        name=name,
        config={"track": {"name": name, "seed": seed, "params": given}},
        sources={"loop": {file: _without_secrets(code, address) for file, code in script.items()}},
    )
    store_option = [] if uri is None else ["--uri", address.redact(address.uri)]
    return _tracked(
        Recorder(address, record, _RETRY_SECONDS), results, seed, game, resume, store_option
    )


@contextmanager
def _tracked(
    recorder: Recorder,
    results: Results,
    seed: int,
    game: Rules,
    resume: bool,
    store_option: list[str],
) -> Iterator[TrackedRun]:
    run, ending = TrackedRun(recorder, game), Ending(KILLED)
    with store_as_input():
        if resume:
            run._resume()
        recorder.start()
    try:
        with termination_as_exit():
            yield run
        ending = Ending(FINISHED)
    except SystemExit as leaving:
        ending = Ending(FINISHED if leaving.code in (None, 0) else KILLED)
        raise
    except Exception as error:
        ending = Ending(FAILED, describe(error))
        raise
    finally:
        with signals_held_back() as signalled:
            results = run._end(results, seed)
            stored = _store(
                recorder, results, ending, lambda: ending.status == KILLED or signalled()
            )
            if stored.unsent:
                upload = command_line("upload", stored.unsent, *store_option)
                _say(f"{stored.cause} The run is kept on disk. To store it, run: {upload}")
            elif stored != ending:
                _say(stored.cause)


def _store(
    recorder: Recorder, results: Results, ending: Ending, wants_stop: Callable[[], bool]
) -> Ending:
    """Raises nothing of the store's, as the user's program may still have a model to save."""
    if ending.status == FINISHED and results.curves is None:
        ending = Ending(FAILED, _NO_CHECKPOINT)
    try:
        return store_results(recorder, results, ending, wants_stop, _say)
    except LabError as error:
        return Ending(FAILED, str(error))


def _say(message: str) -> None:
    # Not a warning, which the many scripts that silence warnings would lose.
    print(f"tttlab: {message}", file=sys.stderr)


def _checked_seed(seed: object) -> int:
    # checks.whole goes through a float, which would round the large seeds that generators hand out.
    if isinstance(seed, int | np.integer) and 0 <= seed <= _LARGEST_SEED:
        return int(seed)
    return checks.whole("seed", seed, 0, _LARGEST_SEED)


_scripts: dict[int, tuple[CodeType, dict[str, bytes]]] = {}


def _script(caller: CodeType) -> dict[str, bytes]:
    """The file that calls `track` and those that it imports from beside it, or a notebook's cell.

    They are read once, as they may be edited while a loop over seeds goes on with the old code.
    """
    if id(caller) not in _scripts:
        paths = with_neighbours([Path(caller.co_filename)])
        files = {path.name: path.read_bytes() for path in paths}
        if not files and (cell := linecache.getlines(caller.co_filename)):
            files = {"cell.py": "".join(cell).encode()}
        _scripts[id(caller)] = caller, files  # holding the code keeps its id from being reused
    return _scripts[id(caller)][1]


def _without_secrets(code: bytes, address: Address) -> bytes:
    if address.redact(address.uri) == address.uri:
        return code
    return address.redact(code.decode(errors="replace")).encode()
