"""One job's config, checked in full."""

from dataclasses import asdict, fields
from typing import Any

from tttlab import checks
from tttlab.config.composer import Composed
from tttlab.config.players import checked_section
from tttlab.errors import InputError, suggest
from tttlab.training.plan import Plan, Rewards
from tttlab.training.training import SIDES

Config = dict[str, Any]

_PLAN_KEYS = [field.name for field in fields(Plan) if field.name != "rewards"]
_TRACKING: Config = {"uri": None, "experiment": None, "retry_seconds": 120}
_TOP_KEYS = [*SIDES, "rewards", *_PLAN_KEYS, "resume", "tracking"]
_DEFAULT_TARGETS = {"agent": "tttlab.qlearn", "opponent": "tttlab.random"}
_DEFAULT_EXPERIMENT = "tttlab"


def plan_of(config: Config) -> Plan:
    settings = {key: config[key] for key in _PLAN_KEYS if key in config}
    return Plan(rewards=Rewards(**config["rewards"]), **settings)


def _refuse_unknown(section: Config, known: list[str], prefix: str, others: list[str]) -> None:
    for key in section:
        if key not in known:
            nested = [other for other in others if other.endswith(f".{key}")]
            advice = f" Did you mean {nested[0]}?" if nested else ""
            advice = advice or suggest(f"{prefix}{key}", [prefix + name for name in known])
            allowed = ", ".join(prefix + name for name in known)
            raise InputError(
                f"{prefix}{key} is not a config key.{advice}\nThe keys are: {allowed}."
            )


def _subsection(config: Config, name: str, defaults: Config) -> Config:
    section = config.get(name, {})
    if not isinstance(section, dict):
        raise InputError(
            f"{name} holds several keys: set one such as {name}.{next(iter(defaults))}."
        )
    _refuse_unknown(section, list(defaults), f"{name}.", [])
    return defaults | section


def checked_config(job: Composed) -> Config:
    """The config with every key present and valid. Missing keys get their defaults."""
    given = dict(job.config)
    config: Config = {}
    for side in SIDES:
        section = given.get(side, {})
        if isinstance(section, dict):
            section = {"_target_": _DEFAULT_TARGETS[side]} | section
        config[side] = checked_section(side, section)
    config["rewards"] = _subsection(given, "rewards", asdict(Rewards()))
    tracking = _subsection(given, "tracking", _TRACKING)
    sections = config | {"tracking": tracking}
    nested = [f"{name}.{key}" for name, section in sections.items() for key in section]
    _refuse_unknown(given, [*_TOP_KEYS, "experiment", "sweep"], "", nested)
    if "experiment" in given:
        raise InputError(
            "experiment picks a study, on the command line. To name runs, set tracking.experiment."
        )

    if isinstance(given.get("checkpoints"), list) and "checkpoints" not in job.typed:
        # A list from a file is no reason to refuse a shorter run.
        episodes = checks.whole(
            "episodes", given.get("episodes", Plan.episodes), 1, checks.MAX_EPISODES
        )
        given["checkpoints"] = [
            n for n in given["checkpoints"] if not isinstance(n, int | float) or not n > episodes
        ]
    config |= asdict(plan_of(given | config))
    config["resume"] = checks.flag("resume", given.get("resume", False))

    if tracking["experiment"] is None:
        tracking["experiment"] = job.study or _DEFAULT_EXPERIMENT
    checks.text("tracking.experiment", tracking["experiment"], 250)
    checks.number("tracking.retry_seconds", tracking["retry_seconds"], 0, 86_400)
    if not isinstance(tracking["uri"], str | None):
        raise InputError("tracking.uri must be a text, such as sqlite:///runs.db.")
    return config | {"tracking": tracking}
