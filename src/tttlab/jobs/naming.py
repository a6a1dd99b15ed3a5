"""Names runs by what tells them apart."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tttlab.config.composer import Request
from tttlab.config.job import Job
from tttlab.reporting.labels import joined
from tttlab.reporting.settings import telling_keys, told
from tttlab.tracking.identity import SEES, canonical
from tttlab.tracking.run import NAME_TAG, SHORT_NAME_TAG, SHOWN_CHARACTERS
from tttlab.training.training import SIDES

_LONGEST = 200
_Params = Mapping[str, str]


def _differences(configurations: Sequence[_Params]) -> list[dict[str, str]]:
    """For each configuration, just the settings that tell it from the others."""
    telling = telling_keys(configurations)
    return [told(each, telling) for each in configurations]


def _short(key: str, value: str, *, rounded: bool) -> str:
    if key.endswith((".load", ".source", ".sources")):
        value = re.sub(r"\b([0-9a-f]{8})[0-9a-f]{24}\b", r"\1", value)  # a run's id
        return re.sub(r"'|(?<=,) ", "", value) if key.endswith(".sources") else value
    is_fraction = "." in value and value.lstrip("-").replace(".", "", 1).isdecimal()
    return f"{float(value):.4g}" if rounded and is_fraction else value


def _compact(value: str) -> str:
    """2e7 for 20000000, which would read as another number if its end were cut off."""
    return re.sub(r"^([1-9]\d*?)(0{4,})$", lambda found: f"{found[1]}e{len(found[2])}", value)


def _cut_keys(keys: list[str], length: int) -> dict[str, str]:
    """Each key's last part, cut to `length`. An opponent's setting keeps an o in front."""
    return {
        key: ("o." if key.startswith("opponent.") else "") + key.rpartition(".")[2][:length]
        for key in keys
    }


def _short_names(players: Sequence[_Params], details: list[_Params], is_sweep: bool) -> list[str]:
    """Names that show what differs in the few characters for which MLflow's table has room."""
    words = [{"agent": each["agent"], "opponent": f"vs {each['opponent']}"} for each in players]
    first = [side for side in SIDES if len({each[side] for each in words}) > 1]
    if not is_sweep:  # it will stand among runs of any agent
        first = ["agent"]
    keys = list(dict.fromkeys(key for each in details for key in each))
    if not is_sweep:  # single runs differ in the agent's settings more often than in their length
        keys.sort(key=lambda key: not key.startswith("agent."))

    def beginnings(spelling: _Params) -> list[str]:
        prefixes = {key: f"{short}=" for key, short in spelling.items()} | {"game": ""}
        return [
            " ".join(
                [
                    *(own[side] for side in first),
                    *(prefixes[key] + _compact(each[key]) for key in keys if key in each),
                ]
            )
            for own, each in zip(words, details, strict=True)
        ]

    begun = beginnings({key: key for key in keys})
    for length in (_LONGEST, 3, 2, 1):
        if len(set((spelling := _cut_keys(keys, length)).values())) < len(keys):
            break
        begun = beginnings(spelling)
        if max(map(len, begun)) <= SHOWN_CHARACTERS:
            break
    return [
        " ".join([start, *(own[side] for side in SIDES if side not in first)]).strip()[:_LONGEST]
        for start, own in zip(begun, words, strict=True)
    ]


def _settings(job: Job) -> dict[str, str]:
    """The game's name says all that its keys do, and what a player sees of it follows from that."""
    return {
        key: canonical(value)
        for key, value in job.params.items()
        if not (key.startswith("game.") or key in SEES.values())
    } | {"game": job.game.name}


def named(jobs: list[Job], request: Request) -> Iterator[Job]:
    params = [_settings(job) for job in jobs]
    if len(jobs) > 1 and not request.is_search:
        # Lists of checkpoints are long, and mostly just follow the number of episodes.
        brief = _differences([each | {"checkpoints": ""} for each in params])
        telling = brief if len(set(map(joined, brief))) == len(jobs) else _differences(params)
    else:
        given = request.swept if request.is_search else request.typed
        keys = ["game" if key.startswith("game.") else key for key in given]
        telling = [{key: each[key] for key in keys if key in each} for each in params]
    details: list[_Params] = [
        {
            key: _short(key, value, rounded=request.is_search)
            for key, value in shown.items()
            if key not in (*SIDES, "resume") and not key.startswith("tracking.")
        }
        for shown in telling
    ]
    is_sweep = len(jobs) > 1 or request.is_search
    short_names = _short_names(params, details, is_sweep)
    for job, own, shown, detail, short_name in zip(
        jobs, params, telling, details, short_names, strict=True
    ):
        parts = [f"{own['agent']}-vs-{own['opponent']}", joined(detail)]
        if is_sweep and not shown.keys() & set(SIDES):
            parts.reverse()
        tags = {NAME_TAG: " ".join(parts).strip()[:_LONGEST]}
        if detail and not job.name:
            tags[SHORT_NAME_TAG] = short_name
        yield replace(job, name=job.name or tags[NAME_TAG], tags={**job.tags, **tags})
