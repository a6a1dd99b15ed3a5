"""One command line from start to end: Hydra drives, and this checks and runs what it asks for."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tttlab.config import hydra_settings
from tttlab.config.checking import WORKER
from tttlab.config.composer import Composed, Request
from tttlab.config.job import Job
from tttlab.config.launching import Batch, Task, run_one, run_sweep
from tttlab.errors import InputError, LabError
from tttlab.jobs.interrupts import Stop, tie_joblib_workers
from tttlab.jobs.needs import needs
from tttlab.jobs.planning import Planned, Planner
from tttlab.jobs.resuming import original_sweep, stored_runs
from tttlab.jobs.runner import UNSTARTED, Outcome, Watcher, done_before, run_job
from tttlab.jobs.searching import sampler_tags
from tttlab.jobs.tasks import JobError, RemoteTask, for_hydra, from_hydra, in_sweep
from tttlab.reporting.labels import counted
from tttlab.reporting.metrics import Metric
from tttlab.tracking.liveness import is_alive
from tttlab.tracking.precheck import may_refuse, precheck
from tttlab.tracking.run import (
    FAILED,
    FINGERPRINT_TAG,
    FINISHED,
    RUNNING,
    SAMPLER_SEED_TAG,
    SWEEP_TAG,
)
from tttlab.tracking.store import open_store, store_as_input

_WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Screen:
    say: Callable[[str], None]
    warn: Callable[[str], None]
    progress: Callable[[str, float], None]
    result: Callable[[Job, Outcome], None]


def _prepare_store(jobs: list[Job]) -> None:
    with store_as_input():
        for address, experiment in {(job.address, job.experiment): None for job in jobs}:
            open_store(address, writing=True).experiment_id(experiment, create=True)


class Session:
    def __init__(self, request: Request, screen: Screen, stop: Stop) -> None:
        self.planned: Planned = []
        self.outcomes: list[Outcome] = []
        self.direction = ""
        self._request, self._screen, self._stop = request, screen, stop
        self._planner = Planner(request, screen.warn)
        self.trials = 0  # that a search has asked for, repeats included
        self._returns: dict[str, Any] = {}  # what Hydra gave for each job, by its fingerprint
        self._sweep, self._total = "", 0
        self._tags: dict[str, str] = {}  # of all runs of the sweep

    def run(self) -> None:
        with WORKER, suppress(JobError):  # the outcomes say what failed
            if self._request.is_sweep:
                self._run_sweep()
            else:
                run_one(self._request, self._prepare_one)

    def _prepare_one(self, configs: Iterator[Composed]) -> Task:
        with self._stop.at_once():
            self.planned = self._planner.plan(lambda _: configs, 0)
            job, screen = self.planned[0][1], self._screen
            if said := needs([job]):
                screen.say(said)
            with store_as_input():
                precheck(job.address)
                opens_first = job.resume or may_refuse(job.address, job.experiment)
            if opens_first:
                _prepare_store([job])
        screen.progress("Compiling", 0)
        watcher = replace(
            self._watcher(lambda share: screen.progress("Training", share)),
            on_result=lambda outcome: screen.result(job, outcome),
            open_store=None if opens_first else lambda: _prepare_store([job]),
        )

        def task(_number: int) -> float:
            self.outcomes.append(run_job(job, watcher))
            return for_hydra(job, self.outcomes[0])

        return task

    def _watcher(self, on_progress: Callable[[float], None]) -> Watcher:
        return Watcher(self._stop.is_set, self._stop.at_once, on_progress, self._screen.warn)

    def _run_sweep(self) -> None:
        request = self._request
        with self._stop.at_once():
            # A grid's first job, or a search's extremes, show most mistakes before Hydra starts.
            samples = request.samples()[: None if request.is_search else 1]
            configs = request.jobs(samples, request.overrides(of_hydra=True))
            jobs = [self._planner.checked(each) for each in configs]
            with store_as_input():
                self._tags = sampler_tags(request, jobs[0], self._screen.warn)
        lower = Metric(jobs[0].objective).lower_is_better
        self.direction = hydra_settings.direction(request.first.hydra, lower)
        try:
            with self._stop.at_once():
                run_sweep(request, self.direction, self._tags.get(SAMPLER_SEED_TAG), self._take)
        except (KeyboardInterrupt, InputError) as error:
            if not self.outcomes:
                raise
            if isinstance(error, InputError):  # what a search has done is still worth showing
                self._screen.say(f"Error: {error}")
                self.outcomes.append(Outcome(FAILED, cause=str(error)))
        self.outcomes += [Outcome(UNSTARTED)] * (len(self.planned) - len(self.outcomes))

    def _take(self, batch: Batch) -> Sequence[Any]:
        first = len(self.planned)
        planned = self._planner.plan(batch.configs, first)
        jobs = [job for _, job in planned]
        if not first and (said := needs(jobs)):
            self._screen.say(said)
        self._screen.progress("Opening the store", 0)
        _prepare_store(jobs)
        if not self._sweep:
            with store_as_input():
                self._sweep = original_sweep(jobs, self._screen.warn) or (
                    f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
                )
            self._total = self._request.trials or len(jobs)
            self._screen.say(f"Sweep {self._sweep}: {counted(self._total, 'job')}.")
        tags = self._tags | {SWEEP_TAG: self._sweep}
        # A search may ask for one setting again and again, and a seed always gives the same.
        is_search, self.trials = self._request.is_search, self.trials + len(jobs)
        new = {job.fingerprint if is_search else n: n for n, job in enumerate(jobs)}
        for words, job in (planned[n] for key, n in new.items() if key not in self._returns):
            self.planned.append((words, replace(job, tags={**job.tags, **tags})))

        with self._stop.at_once(False):
            launch = self._launch_here if self._request.launcher == "basic" else self._launch_away
            returns = launch(batch, first) if self.planned[first:] else []
        if is_search and self._stop.is_set():
            raise KeyboardInterrupt
        if not is_search:  # its sweeper would only raise the first failure, and skip the callbacks
            return []
        launched = (job.fingerprint for _, job in self.planned[first:])
        self._returns |= dict(zip(launched, returns, strict=True))
        return [self._returns[job.fingerprint] for job in jobs]

    def _launch_here(self, batch: Batch, first: int) -> Sequence[Any]:
        def show(share: float) -> None:
            done = len(self.outcomes)
            self._screen.progress(f"Job {done + 1} of {self._total}", (done + share) / self._total)

        def task(number: int) -> float:
            show(0)
            return in_sweep(self.planned[number][1], self._watcher(show))

        # Hydra is slow to launch a job, so one that is done is launched only if that would show.
        request = self._request
        launches_all = request.is_search or hydra_settings.keeps_files(request.first.hydra, "sweep")
        returns: list[Any] = []
        for number, (words, job) in enumerate(self.planned[first:], first):
            if self._stop.is_set():
                break
            outcome = None
            with suppress(LabError):  # the job will meet that too, and fail by itself
                outcome = None if launches_all else done_before(job)
            if not outcome:
                returns += batch.launch(task, [words], number)
                outcome = from_hydra(returns[-1])
            self.outcomes.append(outcome)
        return returns

    def _launch_away(self, batch: Batch, first: int) -> Sequence[Any]:
        jobs = {number: job for number, (_, job) in enumerate(self.planned) if number >= first}
        here = None if self._request.first.hydra.job.chdir else Path.cwd()
        paths = self._request.composer.import_paths
        if self._request.launcher != "ray":  # others may write the task to a file
            jobs = {n: replace(job, address=job.address.hidden()) for n, job in jobs.items()}
        task = RemoteTask(jobs, here, paths, batch.folder / "stop")
        task.stop_file.unlink(missing_ok=True)
        if self._request.launcher == "joblib":
            tie_joblib_workers()
        done = threading.Event()
        watching = threading.Thread(target=self._watch, args=(task, first, done), daemon=True)
        watching.start()
        try:
            returns = batch.launch(task, [words for words, _ in self.planned[first:]], first)
        except Exception as error:  # a worker was killed, or the cluster is not there
            reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            cause = f"The launcher {self._request.launcher} failed: {reason}"
            self.outcomes += self._from_store([job for _, job in self.planned[first:]], cause)
            raise JobError(cause) from error
        finally:
            done.set()
            watching.join()
            task.stop_file.unlink(missing_ok=True)
        self.outcomes += map(from_hydra, returns)
        return returns

    def _watch(self, task: RemoteTask, first: int, done: threading.Event) -> None:
        jobs, ticks = [job for _, job in self.planned[first:]], 0
        while not done.wait(_WATCH_SECONDS):
            ticks += 1
            with suppress(LabError, OSError):
                if self._stop.is_set():
                    task.stop_file.touch()
                elif sys.stderr.isatty() and ticks % (10 + len(jobs) // 5) == 0:
                    runs = stored_runs(jobs, {SWEEP_TAG: self._sweep})
                    ended = min(sum(run.status != RUNNING for run in runs), self._total)
                    self._screen.progress(f"{ended} of {self._total} done", ended / self._total)

    def _from_store(self, jobs: list[Job], cause: str) -> list[Outcome]:
        """The outcomes as far as the store knows them, for when the launcher returned none."""
        finished, address = {}, jobs[0].address
        with suppress(LabError):
            for run in stored_runs(jobs, {SWEEP_TAG: self._sweep}):
                if run.status == FINISHED:
                    finished[run.tags[FINGERPRINT_TAG]] = run
                elif run.status == RUNNING and not is_alive(run):
                    open_store(address, writing=True).end_run(run.id, FAILED)
        return [
            Outcome(FINISHED, its.id, its.metrics, job.plan.episodes)
            if (its := finished.get(job.fingerprint))
            else Outcome(FAILED, cause=address.redact(cause))
            for job in jobs
        ]
