"""Hands the jobs of a sweep to a Hydra launcher: joblib, Ray or submitit."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tttlab.config.composer import Composed, Composer
from tttlab.errors import LabError
from tttlab.jobs.interrupts import stop_requests
from tttlab.jobs.job import Job, Outcome
from tttlab.jobs.runner import Watcher, run_job
from tttlab.tracking.address import Address
from tttlab.tracking.liveness import is_alive
from tttlab.tracking.run import FAILED, FINISHED, RUNNING, SWEEP_TAG, TWIN_TAG, Run
from tttlab.tracking.store import open_store

_WATCH_SECONDS = 0.2
_POLL_EVERY = 10


@dataclass(frozen=True)
class _Task:
    """What a worker does with each job. It is pickled, and may run on another machine."""

    address: Address
    working_directory: Path
    import_paths: list[str]
    stop_file: Path

    def __call__(self, payload: bytes) -> Outcome:
        with suppress(OSError):  # another machine may not have that folder
            os.chdir(self.working_directory)
        sys.path += [path for path in self.import_paths if path not in sys.path]
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # between jobs; the stop file will tell
        with stop_requests(second_is_forceful=False) as requested:
            watcher = Watcher(lambda: requested.is_set() or self.stop_file.exists())
            return run_job(Job.unpacked(payload, self.address), watcher)


def _stored_runs(jobs: list[Job]) -> list[Run]:
    store = open_store(jobs[0].address, writing=True)
    names = {job.config["tracking"]["experiment"] for job in jobs}
    ids = [str(store.experiment_id(name, create=True)) for name in names]
    return list(store.runs(ids, {SWEEP_TAG: jobs[0].tags[SWEEP_TAG]}))


def _from_store(jobs: list[Job], cause: str) -> list[Outcome]:
    """The outcomes as far as the store knows them, for when the launcher returned none."""
    finished = {}
    with suppress(LabError):
        for run in _stored_runs(jobs):
            if run.status == FINISHED:
                finished[run.tags[TWIN_TAG]] = run
            elif run.status == RUNNING and not is_alive(run):
                open_store(jobs[0].address, writing=True).end_run(run.id, FAILED)
    return [
        Outcome(job.name, FINISHED, its.id, its.metrics, job.config["episodes"])
        if (its := finished.get(job.tags[TWIN_TAG]))
        else Outcome(job.name, FAILED, cause=cause)
        for job in jobs
    ]


def launch(
    composer: Composer,
    template: Composed,
    jobs: list[Job],
    import_paths: list[str],
    wants_stop: Callable[[], bool],
    on_progress: Callable[[float], None] | None,
) -> list[Outcome]:
    """`template` chooses the launcher and its settings."""
    sweep_dir = composer.launch_folder(template)
    folder = sweep_dir / jobs[0].tags[SWEEP_TAG]
    task = _Task(jobs[0].address, Path.cwd(), import_paths, folder / "stop")
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    done = threading.Event()

    def watch() -> None:
        ticks = 0
        while not done.wait(_WATCH_SECONDS):
            ticks += 1
            with suppress(LabError, OSError):
                if wants_stop():
                    task.stop_file.touch()
                elif on_progress and ticks % (_POLL_EVERY + len(jobs) // 5) == 0:
                    on_progress(sum(run.status != RUNNING for run in _stored_runs(jobs)))

    watching = threading.Thread(target=watch, daemon=True)
    watching.start()
    try:
        returned = composer.launch(template, [job.packed() for job in jobs], task, folder)
    except Exception as error:  # a worker was killed, or the cluster is not there
        reason = " ".join(str(error).split())[:300]
        cause = f"The launcher {template.launcher} failed: {type(error).__name__}: {reason}"
        return _from_store(jobs, jobs[0].address.redact(cause))
    finally:
        done.set()
        watching.join()
        task.stop_file.unlink(missing_ok=True)
        # Hydra makes a folder for each job. Only submitit, with its logs, puts anything there.
        for path in [*folder.glob("*"), *new_folders]:
            with suppress(OSError):
                path.rmdir()
    return [
        each if isinstance(each, Outcome) else Outcome(job.name, FAILED, cause=repr(each))
        for job, each in zip(jobs, returned, strict=True)
    ]
