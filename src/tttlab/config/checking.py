"""From a composed config to a Job, or to a message that says what is wrong with it."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, fields
from itertools import pairwise
from pathlib import Path
from typing import Any

from tttlab import checks
from tttlab.config.composer import Composed
from tttlab.config.games import GameSpec, checked_game, game_defaults
from tttlab.config.job import Job
from tttlab.config.players import SELF, PlayerSpec, checked_player, doubts_about, is_users
from tttlab.config.source import DEFAULTS
from tttlab.errors import InputError, describe, suggest
from tttlab.game.tables import Game
from tttlab.recording.records import default_experiment, flattened, require_storable
from tttlab.tracking.address import resolve_address
from tttlab.training.plan import Plan, Rewards
from tttlab.training.rivals import rival_names
from tttlab.training.training import SIDES
from tttlab.usercode import OverdueError, PlayerError, Worker

WORKER = Worker()
"""Where this process runs its jobs' own code, from their check to their last episode."""

_Config = dict[str, Any]
_TARGETS = {"agent": "tttlab.qlearn", "opponent": "tttlab.random"}
_HABITS = {"tags": "tracking.tags.KEY", "name": "tracking.run_name", "uri": "tracking.uri"}
_DOUBT_SECONDS = 2


def with_advice(error: Exception) -> str:
    """What went wrong in a job's own code and, if it ran out of time, how to allow more."""
    if isinstance(error, OverdueError):
        return f"{error}\nIf it only needs longer, raise timeout."
    return describe(error)


def _refuse_unknown(section: _Config, known: Collection[str], prefix: str, nested: _Config) -> None:
    """`nested` holds the keys of the sections, one of which a top-level key may mean."""
    if not (unknown := [key for key in section if key not in known]):
        return
    key, allowed = unknown[0], [prefix + name for name in known]
    advice = suggest(f"{prefix}{key}", allowed)
    if not prefix:
        if meant := _HABITS.get(key) or next((n for n in nested if n.endswith(f".{key}")), None):
            advice = f" Did you mean {meant}? In YAML, indent it under its section."
        advice += " Put helper values under vars, and tags under tracking.tags."
    raise InputError(
        f"{prefix}{key} is not a config key.{advice}\nThe keys are: {', '.join(allowed)}."
    )


def _section(config: _Config, name: str, defaults: _Config) -> _Config:
    section = config.get(name, {})
    if not isinstance(section, dict):
        raise InputError(
            f"{name} holds several keys: set one such as {name}.{next(iter(defaults))}."
        )
    _refuse_unknown(section, defaults, f"{name}.", {})
    return defaults | section


def _checkpoints(config: _Config, typed: bool) -> object:
    listed = config["checkpoints"]
    if not isinstance(listed, list) or not all(isinstance(n, int | float) for n in listed):
        return listed
    episodes = checks.whole("episodes", config["episodes"], 1, checks.MAX_EPISODES)
    pairs = list(pairwise(listed))
    if any(a >= b for a, b in pairs) and any(
        a < 1000 and 100 <= b < 1000 and 1000 * a + b <= episodes for a, b in pairs
    ):
        raise InputError(
            f"checkpoints={listed} may mean thousands. Write 1,500 as 1500 or 1_500, and list the "
            "counts in rising order."
        )
    # A list from a file is no reason to refuse a shorter run.
    return listed if typed else [n for n in listed if not n > episodes]


def _against(given: object) -> dict[str, str]:
    """Each rival's TARGET, by its name in the metrics."""
    targets = [*given.values()] if isinstance(given, dict) else given or []
    targets = targets if isinstance(targets, list) else [targets]
    targets = [checks.text("against", each, 4096) for each in targets]
    names = rival_names(map(str, given if isinstance(given, dict) else targets))
    return dict(zip(names, targets, strict=True))


def _tags(given: object) -> dict[str, str]:
    if not isinstance(given, dict):
        raise InputError("tracking.tags holds names and values: set tracking.tags.KEY=VALUE.")
    tags = flattened(given)
    for key, value in tags.items():
        checks.text(f"tracking.tags.{key}", value, 5000)
        if key.startswith("tttlab.") or key == "mlflow.runName":
            raise InputError(f"tracking.tags.{key} is a tag that tttlab sets. Choose another name.")
    return tags


class Checker:
    """Checks each distinct player once, however many jobs have it."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._games: dict[str, GameSpec] = {}
        self._players: dict[str, PlayerSpec] = {}

    def job(self, composed: Composed) -> Job:
        config = DEFAULTS | composed.config
        rewards = _section(config, "rewards", asdict(Rewards()))
        tracking = _section(config, "tracking", DEFAULTS["tracking"])
        if "track" in config:
            raise InputError(
                "This run was made by tttlab.track, and has no config to run. Run its script again."
            )
        if "experiment" in config:
            raise InputError(
                "experiment picks a study, on the command line. To group runs, set "
                "tracking.experiment."
            )
        timeout = checks.number("timeout", config["timeout"], 1, 86_400)
        section = _section(config, "game", game_defaults(config.get("game")))
        if (known_as := json.dumps(section, default=str)) not in self._games:
            self._games[known_as] = checked_game(section, composed.stored("game"))
        game = config["game"] = self._games[known_as].game
        agent, opponent = (self._player(game, composed, side, timeout) for side in SIDES)
        if agent is None:
            raise InputError("agent cannot be self. Only the opponent can.")
        nested = {"agent": agent.section, "rewards": rewards, "tracking": tracking}
        nested["game"] = section
        known = ["game", *SIDES, "rewards", *DEFAULTS, "experiment", "sweep"]
        _refuse_unknown(config, known, "", flattened(nested))

        config["checkpoints"] = _checkpoints(config, "checkpoints" in composed.typed)
        config["rewards"] = Rewards(**rewards)
        if not isinstance(tracking["uri"], str | None):
            raise InputError("tracking.uri must be a text, such as sqlite:///runs.db.")
        checks.number("tracking.retry_seconds", tracking["retry_seconds"], 0, 86_400)
        if (experiment := tracking["experiment"]) is None:
            experiment = composed.study or default_experiment()
        name = tracking["run_name"]
        job = Job(
            self._games[known_as],
            agent,
            opponent,
            Plan(**{each.name: config[each.name] for each in fields(Plan)}),
            resolve_address(tracking["uri"]),
            checks.text("tracking.experiment", experiment, 250),
            tracking["retry_seconds"],
            checks.flag("resume", config["resume"]),
            checks.text("objective", config["objective"], 250),
            timeout,
            "" if name is None else checks.text("tracking.run_name", str(name), 250),
            _tags(tracking["tags"]),
            _against(config["against"]),
            composed.stored("against"),
        )
        require_storable([*job.params, *job.tags])
        return job

    def _player(
        self, game: Game, composed: Composed, side: str, timeout: float
    ) -> PlayerSpec | None:
        section = composed.config.get(side, {})
        if not isinstance(section, dict):
            raise InputError(
                f"{side} is a config group. In YAML, choose it under `defaults:` with "
                f"`- override /{side}: {section}`."
            )
        section = {"_target_": _TARGETS[side]} | section
        if section["_target_"] == SELF:
            if key := next((key for key in section if key != "_target_"), None):
                raise InputError(f"{side}.{key} cannot be set with {side}=self. Set agent.{key}.")
            return None
        key = json.dumps([hash(game), side, section], default=str)
        if key not in self._players:
            self._players[key] = self._checked(game, side, section, composed.stored(side), timeout)
        return self._players[key]

    def _checked(
        self, game: Game, side: str, section: _Config, stored: Path | None, timeout: float
    ) -> PlayerSpec:
        if not is_users(section):
            return checked_player(game, side, section, stored)
        try:
            player = WORKER.call(checked_player, game, side, section, stored, patience=timeout)
        except PlayerError as error:
            raise InputError(f"The {side} cannot be built. {with_advice(error)}") from error
        with suppress(PlayerError):  # a class that cannot move fails its own run, not the sweep
            for doubt in WORKER.call(doubts_about, player, patience=_DOUBT_SECONDS):
                self._warn(doubt)
        for name, content in player.files.items():
            if stored and Path(name).is_file() and Path(name).read_bytes() != content:
                self._warn(f"This runs the {name} that was stored with the run. Yours differs.")
        return player
