"""What `resume=true` takes from the earlier attempts at a job or a sweep."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import chain

from tttlab.config.job import Job, deciding
from tttlab.errors import InputError
from tttlab.reporting.area import AREA
from tttlab.tracking.liveness import is_alive
from tttlab.tracking.reading import find_run, is_whole
from tttlab.tracking.recorder import end_dead_run
from tttlab.tracking.run import FINGERPRINT_TAG, FINISHED, KILLED, SWEEP_TAG, Run
from tttlab.tracking.store import open_store


def stored_runs(jobs: list[Job], tags: Mapping[str, str]) -> list[Run]:
    """In these jobs' experiments, the latest first."""
    store = open_store(jobs[0].address, writing=True)
    return list(store.runs_in({job.experiment for job in jobs}, tags))


def earlier_run(job: Job) -> Run | None:
    """A whole or a live run of this job. Those left by dead processes are marked KILLED."""
    store, found = open_store(job.address, writing=True), None
    tried = (stored_runs([job], {FINGERPRINT_TAG: each}) for each in job.fingerprints)
    for run in chain.from_iterable(tried):
        if is_alive(run):
            found = found or run
            continue
        run = end_dead_run(store, run)
        if job.objective.removeprefix(AREA) not in run.metrics:
            continue  # it was made before that metric was
        if run.status == FINISHED and not (found and found.status == FINISHED):
            found = run if is_whole(store, run) else found
    return found


def original_latest(jobs: list[Job]) -> dict[str, str]:
    """By side, the run that `latest` meant when these jobs were first tried."""
    asking = (each for job in jobs if job.resume for each in job.players)
    keys = {each.side: each.reference_key for each in asking if each.reference == "latest"}
    if not keys:
        return {}

    def apart_from_those(params: Mapping[str, str]) -> frozenset[tuple[str, str]]:
        return frozenset(item for item in deciding(params).items() if item[0] not in keys.values())

    def loaded_by(run: Run) -> dict[str, str]:
        return {side: run.params[key] for side, key in keys.items()}

    def has_loaded(run: Run) -> bool:
        return all(len(run.params.get(key, "")) == len(run.id) for key in keys.values())

    latest = find_run(open_store(jobs[0].address, writing=False), "latest")
    wanted = {apart_from_those(job.params) for job in jobs}
    attempts = [run for run in stored_runs(jobs, {}) if apart_from_those(run.params) in wanted]
    attempts = list(filter(has_loaded, attempts))
    if latest.id in (run.id for run in attempts):
        return loaded_by(latest)
    if latest.status == KILLED and has_loaded(latest):
        attempts.append(latest)
    if attempts and set(loaded_by(attempts[0]).values()) != {latest.id}:
        before = " ".join(f"{keys[side]}={run}" for side, run in loaded_by(attempts[0]).items())
        raise InputError(
            f"latest is now {latest}, and not the agent that the earlier attempt started from. "
            f"To go on with that attempt, repeat the command with {before}. To start from the "
            f"new one, name it: {latest.id}."
        )
    return {}


def original_sweep(jobs: list[Job], warn: Callable[[str], None]) -> str | None:
    """The id of the sweep that has tried most of these jobs."""
    wanted = {each for job in jobs if job.resume for each in job.fingerprints}
    runs = stored_runs(jobs, {}) if wanted else []
    tried = [run for run in runs if run.tags.get(FINGERPRINT_TAG) in wanted]
    counts = Counter(run.tags[SWEEP_TAG] for run in tried if SWEEP_TAG in run.tags)
    if len(counts) > 1:
        warn(f"Its jobs are in several sweeps. For all: report --filter sweep={','.join(counts)}")
    return counts.most_common(1)[0][0] if counts else None
