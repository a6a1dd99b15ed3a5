"""What a search needs beside its trials: a way to go on with it, and one to confirm its winner."""

import re
import secrets
from collections.abc import Callable

from tttlab.config.composer import Request
from tttlab.config.job import Job
from tttlab.config.overrides import key_of
from tttlab.jobs.planning import Planned
from tttlab.jobs.resuming import stored_runs
from tttlab.loop.code_files import digest
from tttlab.tracking.run import SAMPLER_SEED_TAG, SEARCH_TAG

_SEEDS_TO_CONFIRM = 30
_NOT_CONFIRMED = ("resume", "tracking.run_name", "tracking.uri")


def sampler_tags(request: Request, sample: Job, warn: Callable[[str], None]) -> dict[str, str]:
    """For a sampler with no seed, the seed that it is to get and the search that it is for.

    With the seed of an earlier attempt, a search asks for the same trials again, and so goes on.
    """
    sampler = request.first.hydra.sweeper.get("sampler") or {}
    if "seed" not in sampler or sampler["seed"] is not None:
        return {}
    space = sorted(request.words[key].text for key in request.swept)
    parts = [sample.fingerprint, sample.objective, sampler["_target_"], *space]
    search = {SEARCH_TAG: digest([part.encode() for part in parts])}
    if sample.resume:
        if earlier := stored_runs([sample], search):
            return search | {SAMPLER_SEED_TAG: earlier[0].tags[SAMPLER_SEED_TAG]}
        warn(f"{sample.experiment!r} holds no earlier attempt at this search, so it starts anew.")
    return search | {SAMPLER_SEED_TAG: str(secrets.randbits(31))}


def confirmation(request: Request, trials: Planned, best: Job) -> list[str]:
    """The arguments that run the best trial on new seeds, in an experiment of its own.

    A report on the search's experiment would pool those seeds with the ones that picked it.
    """
    chosen = next(words for words, job in trials if job is best)
    words = [_as_typed(request, word) for word in chosen if key_of(word) not in _NOT_CONFIRMED]
    unused = max(job.plan.seed + job.plan.seeds for _, job in trials)
    words += [f"seed={unused}", f"seeds={max(best.plan.seeds, _SEEDS_TO_CONFIRM)}"]
    words.append(f"tracking.experiment={best.experiment}-confirmation")
    if "tracking.uri" in request.typed:
        words.append(f"tracking.uri={best.address.redact(best.address.uri)}")
    words += [f"{each.reference_key}={each.reference}" for each in best.players if each.reference]
    if request.first.hydra.mode or request.study:
        words.append("hydra.mode=RUN")
    return [*request.composer.flags, *{key_of(word): word for word in words}.values()]


def _as_typed(request: Request, word: str) -> str:
    """A word of Hydra's, without the ++ and the quotes that tttlab adds by itself."""
    bare = re.sub(r"='([\w./:@-]+)'$", r"=\1", word).removeprefix("++")
    is_same = request.composer.read([bare])[key_of(word)].text == word
    return bare if is_same else word.removeprefix("++")
