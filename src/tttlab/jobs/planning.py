"""Checks every job of a batch, and names it, before the first one starts."""

from collections.abc import Callable, Iterable
from functools import cache

from tttlab.config.checking import WORKER, Checker
from tttlab.config.composer import Composed, Request
from tttlab.config.idle_keys import idle_reason
from tttlab.config.job import Job
from tttlab.config.players import UnknownSettingError
from tttlab.errors import InputError
from tttlab.jobs.loading import Loader
from tttlab.jobs.naming import named
from tttlab.jobs.objective import require_objective
from tttlab.jobs.resuming import original_latest
from tttlab.jobs.runner import try_out
from tttlab.tracking.store import store_as_input

_MIXED_SWEEP = (
    "\nTo sweep over agents with different settings, run one sweep for each into the same "
    "tracking.experiment, or list them as lines under `sweep:` in a study. See docs/sweeps.md."
)

Planned = list[tuple[list[str], Job]]
"""Jobs, each with the overrides from which a launcher composes its config."""


class Planner:
    def __init__(self, request: Request, warn: Callable[[str], None]) -> None:
        self._request, self._warn = request, cache(warn)  # each warning once
        self._checker, self._loader = Checker(self._warn), Loader(self._warn)

    def checked(self, composed: Composed) -> Job:
        try:
            return self._checker.job(composed)
        except UnknownSettingError as error:
            if self._request.is_sweep:
                raise InputError(f"{error}{_MIXED_SWEEP}") from error
            raise

    def _identity(self, job: Job, number: int) -> object:
        """A search's sweeper waits for an answer to each trial, even to one that it repeats."""
        return number if self._request.is_search else (job.experiment, job.fingerprint)

    def plan(
        self, configs: Callable[[Callable[[], int]], Iterable[Composed]], first: int
    ) -> Planned:
        """Raise InputError unless every job can run. The jobs are numbered from `first`."""
        drafts: dict[object, tuple[list[str], Job]] = {}
        count = 0
        for count, composed in enumerate(configs(lambda: first + len(drafts)), 1):
            job = self.checked(composed)
            drafts.setdefault(self._identity(job, count), (composed.overrides, job))
        jobs = [job for _, job in drafts.values()]
        if len({job.address for job in jobs}) > 1:
            raise InputError("All jobs of a sweep must have the same tracking.uri.")
        if len({job.objective for job in jobs}) > 1:
            raise InputError("All jobs of a sweep must have the same objective.")
        for key in self._request.words:
            if all(reasons := [idle_reason(job, key) for job in jobs]):
                self._warn(f"{key} has no effect: {reasons[0]}.")

        distinct: dict[object, tuple[list[str], Job]] = {}  # two names may stand for one run
        with store_as_input():
            latest = original_latest(jobs)
            for number, (words, draft) in enumerate(drafts.values()):
                job = self._loader.loaded(draft, latest)
                distinct.setdefault(self._identity(job, number), (words, job))
        overrides = [words for words, _ in distinct.values()]
        jobs = [job for _, job in distinct.values()]
        if repeats := count - len(jobs):
            self._warn(f"{repeats} of {count} jobs repeat another, and are left out.")
        for job in jobs:
            require_objective(job, job.metrics)
            if job.runs_users_code:
                WORKER.call(try_out, job, patience=job.timeout)
            elif any(player.start for player in job.players):
                try_out(job)
        return list(zip(overrides, named(jobs, self._request), strict=True))
