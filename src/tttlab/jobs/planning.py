"""Checks every job of a command line, and names it, before the first one starts."""

import json
import time
import uuid
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain

from tttlab.config.composer import Composed
from tttlab.config.idle_keys import idle_reason
from tttlab.config.players import UnknownSettingError, build_player, own_code
from tttlab.config.settings import Config, checked_config, plan_of
from tttlab.errors import InputError
from tttlab.jobs.entrants import entrant
from tttlab.jobs.job import Job, params_of
from tttlab.loop.code_files import code_digest, digest, learning_code_digest
from tttlab.recording.records import require_storable, version_tags
from tttlab.reporting.labels import differences, joined
from tttlab.tracking import run as stored
from tttlab.tracking.address import Address, resolve_address
from tttlab.tracking.identity import canonical
from tttlab.tracking.reading import find_run
from tttlab.tracking.store import open_store, store_as_input
from tttlab.training.training import SIDES, Training, check_pairing

_LONGEST_NAME = 200
_MIXED_SWEEP = (
    "\nTo sweep over agents with different settings, run one sweep for each into the same "
    "tracking.experiment, or list them as lines under `sweep:` in a study. See docs/sweeps.md."
)


def own_sources(config: Config) -> dict[str, dict[str, bytes]]:
    """Each side's own files, as they are now."""
    return {side: own_code(build_player(side, config[side])) for side in SIDES}


def result_tags(config: Config, sources: dict[str, dict[str, bytes]]) -> dict[str, str]:
    """Digests of all that decides a config's result."""
    tags = {stored.CODE_TAG: learning_code_digest()}
    for side, files in sources.items():
        if files:
            tags[stored.SOURCE_TAG.format(side=side)] = code_digest(files.values())
    deciding = {key: value for key, value in config.items() if key not in ("tracking", "resume")}
    settings = {key: canonical(value) for key, value in params_of(deciding).items()}
    return tags | {stored.TWIN_TAG: digest([json.dumps(settings | tags, sort_keys=True).encode()])}


def _checked(composed: Composed, several: bool, warn: Callable[[str], None]) -> Job:
    try:
        config = checked_config(composed)
    except UnknownSettingError as error:
        raise InputError(f"{error}{_MIXED_SWEEP if several else ''}") from error
    address = resolve_address(config["tracking"].pop("uri"))
    require_storable(params_of(config))
    players = [build_player(side, config[side]) for side in SIDES]
    check_pairing(*players)
    for doubt in (doubt for each in players for doubt in getattr(each, "doubts", ())):
        warn(doubt)
    if any(map(own_code, players)):
        assert players[0] is not None
        Training(players[0], players[1], plan_of(config))  # the user's rule must compile
    return Job(config, address)


def _pin_loads(jobs: list[Job]) -> None:
    """Replace each RUN with its id, as `latest` would change while the sweep runs."""
    find = cache(lambda address, name: find_run(open_store(address, writing=False), name).id)
    for job in jobs:
        for side in SIDES:
            section = job.config[side]
            if section.get("load"):
                try:
                    section["load"] = find(job.address, section["load"])
                except InputError as error:
                    raise InputError(f"{side}.load: {error}") from error
            if section.get("load") or section.get("frozen"):
                entrant(job.config, side, job.address)


def _name(jobs: list[Job], typed: list[str]) -> None:
    params = [
        {key: canonical(value) for key, value in params_of(job.config).items()} for job in jobs
    ]
    if len(jobs) > 1:
        # Lists of checkpoints are long, and mostly just follow the number of episodes.
        brief = differences([each | {"checkpoints": ""} for each in params])
        telling = brief if len(set(map(joined, brief))) == len(jobs) else differences(params)
    else:
        telling = [{key: params[0][key] for key in typed if key in params[0]}]
    for job, own, shown in zip(jobs, params, telling, strict=True):
        details = {
            key: value[:8] if key.endswith(".load") else value
            for key, value in shown.items()
            if key not in (*SIDES, "resume") and not key.startswith("tracking.")
        }
        job.name = f"{own['agent']}-vs-{own['opponent']} {joined(details)}".strip()[:_LONGEST_NAME]


def plan_jobs(
    first: Composed, rest: Iterable[Composed], warn: Callable[[str], None], *, multirun: bool
) -> list[Job]:
    """Raise InputError unless every job can run. Nothing is stored."""
    warn = cache(warn)  # each warning once
    jobs = [
        _checked(each, multirun or first.study is not None, warn) for each in chain([first], rest)
    ]
    for key in first.typed:
        reasons = [idle_reason(job.config, key) for job in jobs]
        if all(reasons):
            warn(f"{key} has no effect: {reasons[0]}.")
    if len({job.address for job in jobs}) > 1:
        raise InputError("All jobs of a sweep must have the same tracking.uri.")
    with store_as_input():
        _pin_loads(jobs)

    common = version_tags()
    distinct: dict[tuple[str, str], Job] = {}
    for job in jobs:
        job.tags = common | result_tags(job.config, own_sources(job.config))
        distinct.setdefault((job.config["tracking"]["experiment"], job.tags[stored.TWIN_TAG]), job)
    if len(distinct) < len(jobs):
        warn(f"{len(jobs) - len(distinct)} of {len(jobs)} jobs repeat another, and are left out.")
    jobs = list(distinct.values())
    _name(jobs, first.typed)
    return jobs


def tag_as_sweep(jobs: Iterable[Job]) -> str:
    sweep = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    for job in jobs:
        job.tags[stored.SWEEP_TAG] = sweep
    return sweep


def prepare_store(address: Address, jobs: Iterable[Job]) -> None:
    with store_as_input():
        store = open_store(address, writing=True)
        for job in jobs:
            store.experiment_id(job.config["tracking"]["experiment"], create=True)
