"""What jobs with a large game or a search will need, said before they start."""

from math import ceil, prod

import psutil

from tttlab.config.job import Job
from tttlab.game.tables import policy_shape, tables_of
from tttlab.training.sizes import is_large, kept_seeds, wave_size

_LIBRARY_BYTES = 4e8  # numba, MLflow and Matplotlib are still to be imported
_HEADROOM = 1.1  # for working memory
# Rough times for an agent with a table. Building and storing one cost some ten checkpoints.
_SECONDS_AN_EPISODE, _SECONDS_AN_ENTRY = 1e-6, 1.5e-8
_SECONDS_A_SIMULATION = 2e-7


def _further_bytes(job: Job) -> float:
    """Each seed in training holds its players and a policy, and so does each that is kept."""
    policy = 8 * prod(policy_shape(job.game))
    seed = sum(each.nbytes + policy * (each.learns or each is job.agent) for each in job.players)
    members = sum(len(each.members) for each in job.players) + len(job.rivals.names)
    return (
        _LIBRARY_BYTES
        + members * policy
        + seed * min(job.plan.seeds, wave_size(job.game) + kept_seeds(job.game))
    )


def _seconds(job: Job) -> float:
    passes = len(job.plan.checkpoint_episodes()) * (1 + len(job.rivals.names)) + 10
    if job.opponent and job.opponent.name == "past":
        passes += job.plan.episodes // job.opponent.settings["every"]
    entries = passes * prod(policy_shape(job.game))
    return job.plan.seeds * (job.plan.episodes * _SECONDS_AN_EPISODE + entries * _SECONDS_AN_ENTRY)


def needs(jobs: list[Job]) -> str:
    """Empty if there is nothing to say. Their games and players must have been built."""
    return "\n".join(filter(None, [_of_large_games(jobs), _of_searches(jobs)]))


def _of_searches(jobs: list[Job]) -> str | None:
    count = sum(
        player.searches * job.plan.seeds * (len(job.plan.checkpoint_episodes()) + 1)
        for job in jobs
        for player in job.players
        if player.learns
    )
    seconds = ceil(count * _SECONDS_A_SIMULATION)
    said = f"Grading with search takes about {count:,} simulations, or {seconds:,} s of one core."
    return f"{said} Fewer checkpoints take less." if count else None


def _of_large_games(jobs: list[Job]) -> str | None:
    if not (large := [job for job in jobs if is_large(job.game)]):
        return None
    job, process = max(large, key=_further_bytes), psutil.Process()
    held = sum(each.memory_info().rss for each in (process, *process.children()))
    further, available = _further_bytes(job), psutil.virtual_memory().available
    minutes = ceil(sum(map(_seconds, jobs)) / 60)
    said = (
        f"{job.game} has {tables_of(job.game).forfeit:,} positions. This needs up to "
        f"{_HEADROOM * (held + further) / 1e9:.1f} GB of memory and, with tables on one core, "
        f"{'a minute' if minutes == 1 else f'{minutes:,} minutes'}."
    )
    if further > available:
        said += f"\nWarning: only {(held + available) / 1e9:.1f} GB is free on this machine."
    return said
