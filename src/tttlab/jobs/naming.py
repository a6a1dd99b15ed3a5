"""Names runs by what tells them apart."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tttlab.config.composer import Request
from tttlab.config.job import Job
from tttlab.reporting.labels import joined
from tttlab.tracking.identity import canonical
from tttlab.training.training import SIDES

_LONGEST = 200
_Params = Mapping[str, str]


def _differences(configurations: Sequence[_Params]) -> list[dict[str, str]]:
    """For each configuration, just the settings that tell it from the others.

    A player's settings are compared only among players of the same kind: that score has no alpha
    is said already by its name.
    """

    def rivals(settings: _Params, key: str) -> tuple[str, str]:
        side, dot, _ = key.partition(".")
        return key, settings.get(side, "") if dot and side in SIDES else ""

    keys = list(dict.fromkeys([*SIDES, *sorted({key for each in configurations for key in each})]))
    values: dict[tuple[str, str], set[str | None]] = defaultdict(set)
    for settings in configurations:
        for key in keys:
            values[rivals(settings, key)].add(settings.get(key))
    return [
        {key: each[key] for key in keys if key in each and len(values[rivals(each, key)]) > 1}
        for each in configurations
    ]


def _short(key: str, value: str, *, rounded: bool) -> str:
    if key.endswith((".load", ".source")) and len(value) == 32 and value.isalnum():
        return value[:8]  # a run's id
    is_fraction = "." in value and value.lstrip("-").replace(".", "", 1).isdecimal()
    return f"{float(value):.4g}" if rounded and is_fraction else value


def named(jobs: list[Job], request: Request) -> Iterator[Job]:
    params = [{key: canonical(value) for key, value in job.params.items()} for job in jobs]
    if len(jobs) > 1 and not request.is_search:
        # Lists of checkpoints are long, and mostly just follow the number of episodes.
        brief = _differences([each | {"checkpoints": ""} for each in params])
        telling = brief if len(set(map(joined, brief))) == len(jobs) else _differences(params)
    else:
        keys = request.swept if request.is_search else request.typed
        telling = [{key: each[key] for key in keys if key in each} for each in params]
    for job, own, shown in zip(jobs, params, telling, strict=True):
        details = {
            key: _short(key, value, rounded=request.is_search)
            for key, value in shown.items()
            if key not in (*SIDES, "resume") and not key.startswith("tracking.")
        }
        parts = [f"{own['agent']}-vs-{own['opponent']}", joined(details)]
        # MLflow cuts long names at the end, so what varies goes first.
        if (len(jobs) > 1 or request.is_search) and not shown.keys() & set(SIDES):
            parts.reverse()
        yield replace(job, name=job.name or " ".join(parts).strip()[:_LONGEST])
