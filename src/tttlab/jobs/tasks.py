"""What Hydra calls for each job, in this process or in a launcher's, and what it gets back."""

import math
import os
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tttlab.config.job import Job
from tttlab.errors import LabError, describe
from tttlab.jobs.interrupts import stop_requests
from tttlab.jobs.runner import Outcome, Watcher, run_job
from tttlab.tracking.run import FAILED


class Objective(float):
    """Sweepers and callbacks see a number. The closing summary needs the rest."""

    outcome: Outcome


class JobError(LabError):
    """How Hydra learns that a job has no result. Its second argument is the outcome."""

    def __str__(self) -> str:
        return str(self.args[0])


def for_hydra(job: Job, outcome: Outcome) -> Objective:
    if not outcome.is_done:
        raise JobError(outcome.cause or outcome.status, outcome)
    objective = Objective(outcome.metrics.get(job.objective, math.nan))
    objective.outcome = outcome
    return objective


def from_hydra(job_return: Any) -> Outcome:
    try:
        outcome: Outcome = job_return.return_value.outcome
    except JobError as error:
        outcome = error.args[1]
    except Exception as error:
        outcome = Outcome(FAILED, cause=describe(error))
    return outcome


def in_sweep(job: Job, watcher: Watcher) -> Objective:
    """A job that fails does not stop the others."""
    try:
        outcome = run_job(job, watcher)
    except Exception as error:
        outcome = Outcome(FAILED, cause=job.address.redact(describe(error)))
    return for_hydra(job, outcome)


@dataclass(frozen=True)
class RemoteTask:
    """It is pickled, and may run on another machine."""

    jobs: dict[int, Job]
    working_directory: Path | None  # None if Hydra gives each job its own
    import_paths: list[str]
    stop_file: Path

    def __call__(self, number: int) -> float:
        with suppress(OSError):  # another machine may not have that folder
            os.chdir(self.working_directory or Path())
        sys.path += [path for path in self.import_paths if path not in sys.path]
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # between jobs; the stop file will tell
        with stop_requests(second_is_forceful=False) as stop:
            watcher = Watcher(lambda: stop.is_set() or self.stop_file.exists())
            job = self.jobs[number]
            return in_sweep(replace(job, address=job.address.revealed()), watcher)
