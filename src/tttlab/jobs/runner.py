"""Runs one job: trains it, logs it as it goes, and stores it however it ends."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from tttlab.jobs.entrants import new_training
from tttlab.jobs.job import ELSEWHERE, SKIPPED, UNSTARTED, Job, Outcome, params_of
from tttlab.jobs.planning import own_sources, result_tags
from tttlab.recording.results import Ending, Results, describe, store_results
from tttlab.tracking.failures import unless_away
from tttlab.tracking.liveness import is_alive
from tttlab.tracking.recorder import Record, Recorder
from tttlab.tracking.run import FAILED, FINISHED, KILLED, RUNNING, TWIN_TAG
from tttlab.tracking.store import open_store
from tttlab.training.training import Training


@dataclass(frozen=True)
class Watcher:
    """Whoever waits for a job."""

    wants_stop: Callable[[], bool]
    on_progress: Callable[[float], None] = lambda share: None
    on_message: Callable[[str], None] = lambda message: None


def _twin(job: Job) -> Outcome | None:
    """The outcome of a finished or live twin. Twins left by dead processes are marked KILLED."""
    if job.config["resume"]:
        with unless_away():  # running a job twice is better than not at all
            return _stored_twin(job)
    return None


def _stored_twin(job: Job) -> Outcome | None:
    store = open_store(job.address, writing=True)
    experiment_id = str(store.experiment_id(job.config["tracking"]["experiment"], create=True))
    outcomes = {}
    for run in store.runs([experiment_id], {TWIN_TAG: job.tags[TWIN_TAG]}):
        if is_alive(run):
            outcomes[ELSEWHERE] = Outcome(job.name, ELSEWHERE, run.id)
            continue
        if run.status == RUNNING and (run := store.run(run.id)).status == RUNNING:
            # It was read again, as it may have finished just before its process ended.
            store.end_run(run.id, KILLED)
        if run.status == FINISHED:
            episodes = job.config["episodes"]
            outcomes.setdefault(SKIPPED, Outcome(job.name, SKIPPED, run.id, run.metrics, episodes))
    return outcomes.get(SKIPPED) or outcomes.get(ELSEWHERE)


def run_job(job: Job, watcher: Watcher) -> Outcome:
    """Never raises for a failed job, so that a sweep goes on."""
    if watcher.wants_stop():
        return Outcome(job.name, UNSTARTED)
    try:
        return _run(job, watcher)
    except Exception as error:
        return Outcome(job.name, FAILED, cause=job.address.redact(describe(error)))


def _run(job: Job, watcher: Watcher) -> Outcome:
    config = job.config
    sources = own_sources(config)
    job.tags |= result_tags(config, sources)  # of the code that runs here and now
    if twin := _twin(job):
        return twin
    training = new_training(config, job.address)
    if watcher.wants_stop():
        return Outcome(job.name, UNSTARTED)

    record = Record(config["tracking"]["experiment"], job.name, params_of(config), job.tags)
    recorder = Recorder(job.address, record, config["tracking"]["retry_seconds"])
    # Looking again under the lock keeps two resumed sweeps from both starting this job.
    with job.address.locked() if config["resume"] else nullcontext():
        if twin := _twin(job):
            return twin
        recorder.start()

    outcome = _train(job, training, recorder, watcher)
    results = Results(
        name=job.name,
        config=config | {"resume": False},
        sources=sources,
        curves=training.curves(),
        snapshots=training.snapshots,
        window=training.plan.window,
    )
    ending = Ending(outcome.status, outcome.cause)
    ending = store_results(recorder, results, ending, watcher.wants_stop, watcher.on_message)
    outcome.status, outcome.cause, outcome.unsent = ending.status, ending.cause, ending.unsent
    outcome.run_id = recorder.run_id
    return outcome


def _train(job: Job, training: Training, recorder: Recorder, watcher: Watcher) -> Outcome:
    outcome = Outcome(job.name, KILLED)
    logged = 0

    def log(checkpoints: int) -> None:
        nonlocal logged
        while logged < checkpoints:
            outcome.episodes = int(training.checkpoints[logged])
            outcome.metrics = training.means(logged)
            recorder.log(outcome.episodes, outcome.metrics)
            logged += 1

    def on_progress() -> None:
        if watcher.wants_stop():
            training.stop()
        log(training.common_checkpoints)
        watcher.on_progress(training.progress)

    try:
        with suppress(KeyboardInterrupt):
            training.run(on_progress)
        outcome.status = FINISHED if training.finished else KILLED
    except Exception as error:
        outcome.status, outcome.cause = FAILED, describe(error)
    log(training.started_checkpoints)
    return outcome
