"""Runs one job: trains it, logs it as it goes, and stores it however it ends."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cache

from tttlab.config.checking import WORKER, with_advice
from tttlab.config.job import Job
from tttlab.errors import LabError
from tttlab.jobs.objective import area_objective, wants_area
from tttlab.jobs.resuming import earlier_run
from tttlab.recording.records import version_tags
from tttlab.tracking.failures import unless_away
from tttlab.tracking.reading import load_curves
from tttlab.tracking.recorder import Record, Recorder
from tttlab.tracking.run import FAILED, FINISHED, KILLED, SWEEP_TAG
from tttlab.tracking.store import open_store
from tttlab.training.curves import Curves
from tttlab.training.training import Training
from tttlab.usercode import stop_requested, tell

SKIPPED = "SKIPPED"  # it is finished already
ELSEWHERE = "ELSEWHERE"  # another process is running it
UNSTARTED = "UNSTARTED"

_PROGRESS_SECONDS = 0.1
_SECONDS_WITHOUT_STORE = 1.5  # opening it takes longer than that, so a short run does not wait


@dataclass
class Outcome:
    status: str  # a run's, or one of the three above
    run_id: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)  # the last value of each
    episodes: int = 0  # at which those were measured
    cause: str = ""  # of a failure
    unsent: str = ""  # the folder in which a run waits for the store

    @property
    def is_done(self) -> bool:
        return self.status in (FINISHED, SKIPPED)


@dataclass(frozen=True)
class Watcher:
    """Whoever waits for a job."""

    wants_stop: Callable[[], bool]
    while_compiling: Callable[[], AbstractContextManager[None]] = nullcontext
    on_progress: Callable[[float], None] = lambda share: None
    on_message: Callable[[str], None] = lambda message: None
    on_result: Callable[[Outcome], None] = lambda outcome: None  # before it is stored
    open_store: Callable[[], None] | None = None  # given if that is still to be done


def _training(job: Job) -> Training:
    opponent = job.opponent.entrant() if job.opponent else None
    return Training(job.agent.entrant(), opponent, job.plan, job.rivals)


def try_out(job: Job) -> None:
    """Raise InputError unless its players can be built, compiled and paired."""
    _training(job)


def _train_in_worker(job: Job) -> None:
    for advance in _training(job).advances(stop_requested):
        tell(advance)


def done_before(job: Job) -> Outcome | None:
    """None unless it is to be resumed, and is finished or running elsewhere."""
    with unless_away():  # running a job twice is better than not at all
        if job.resume and (run := earlier_run(job)):
            store = open_store(job.address, writing=True)
            if SWEEP_TAG in job.tags and SWEEP_TAG not in run.tags:  # a single run joins the sweep
                store.set_tag(run.id, SWEEP_TAG, job.tags[SWEEP_TAG])
            if run.status != FINISHED:
                return Outcome(ELSEWHERE, run.id)
            area = area_objective(job, load_curves(store, run)) if wants_area(job) else {}
            return Outcome(SKIPPED, run.id, run.metrics | area, job.plan.episodes)
    return None


def run_job(job: Job, watcher: Watcher) -> Outcome:
    if watcher.wants_stop():
        return Outcome(UNSTARTED)
    if outcome := done_before(job):
        return outcome
    with watcher.while_compiling():
        training = None if job.runs_users_code else _training(job)

    tags = {**version_tags(job.game), **job.identity, **job.tags}
    record = Record(job.experiment, job.name, job.params, tags)
    recorder = Recorder(job.address, record, job.retry_seconds)

    @cache
    def start_recording() -> None:
        if watcher.open_store:
            watcher.open_store()
        recorder.start()

    if not watcher.open_store:
        # Looking again under the lock keeps two resumed sweeps from both starting this job.
        with job.address.locked() if job.resume else nullcontext():
            if outcome := done_before(job):
                return outcome
            start_recording()

    curves = Curves(job.plan, job.metrics)
    outcome = _train(job, training, curves, recorder, start_recording, watcher)
    if outcome.status == FINISHED and wants_area(job):
        recorder.log(outcome.episodes, objective := area_objective(job, curves.frame()))
        outcome.metrics |= objective
    watcher.on_result(outcome)
    with suppress(LabError):  # a full disk, say: the run is set aside below
        start_recording()

    from tttlab.recording.results import Ending, Results, store_results  # slow to import

    results = Results(
        game=job.game,
        name=job.name,
        config=job.config | {"resume": False},
        sources={player.side: player.files for player in job.players}
        | {"game": job.game_spec.files, "against": job.rival_files},
        curves=curves.frame(),
        snapshots=curves.snapshots,
        window=job.plan.window,
    )
    ending = Ending(outcome.status, outcome.cause)
    ending = store_results(recorder, results, ending, watcher.wants_stop, watcher.on_message)
    outcome.status, outcome.cause, outcome.unsent = ending.status, ending.cause, ending.unsent
    outcome.run_id = recorder.run_id
    return outcome


def _train(
    job: Job,
    training: Training | None,
    curves: Curves,
    recorder: Recorder,
    start_recording: Callable[[], None],
    watcher: Watcher,
) -> Outcome:
    outcome, logged = Outcome(KILLED), 0
    began = shown = time.monotonic()

    def log(checkpoints: int) -> None:
        nonlocal logged
        while logged < checkpoints:
            outcome.episodes = int(curves.checkpoints[logged])
            outcome.metrics = curves.means(logged)
            recorder.log(outcome.episodes, outcome.metrics)
            logged += 1

    def keep_up() -> None:
        nonlocal shown
        if time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            log(curves.passed(by_all=True))
            watcher.on_progress(curves.progress)
            if shown - began > _SECONDS_WITHOUT_STORE:
                start_recording()

    try:
        with suppress(KeyboardInterrupt):
            if training:
                for advance in training.advances(watcher.wants_stop):
                    curves.add(advance)
                    keep_up()
            else:
                WORKER.call(
                    _train_in_worker,
                    job,
                    patience=job.timeout,
                    on_news=curves.add,
                    on_tick=keep_up,
                    wants_stop=watcher.wants_stop,
                )
        outcome.status = FINISHED if curves.progress == 1 else KILLED
    except Exception as error:
        outcome.status = KILLED if watcher.wants_stop() else FAILED
        outcome.cause = with_advice(error)
    log(curves.passed(by_all=False))
    return outcome
