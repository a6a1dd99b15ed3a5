"""One side of a job: its checked settings, and how to build its entrant."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import numpy as np

import tttlab
from tttlab import checks
from tttlab.agents.features import Features
from tttlab.agents.fixed import fixed, with_noise
from tttlab.agents.interface import copied, parts
from tttlab.agents.pool import checked_weights, pool
from tttlab.agents.traits import Traits, defaults_of, takes_game, traits_of
from tttlab.agents.weights import drawing_parts, shared_start
from tttlab.course.recipe import PythonClass
from tttlab.errors import InputError, SettingError, suggest
from tttlab.game.rules import TICTACTOE, Rules
from tttlab.game.tables import Game, tables_of
from tttlab.loop.code_files import digest, outside_files
from tttlab.training.entrant import Entrant, Rule, as_entrant
from tttlab.training.plan import MAX_SEED, MAX_SEEDS, default_episodes
from tttlab.training.sampling import grading_simulations
from tttlab.training.snapshot import Snapshot, new_policy, start_from
from tttlab.training.training import SIDES
from tttlab.usercode import watching

SELF, FIXED, POOL = "self", "fixed", "pool"  # the targets that name no function
_ONLY_3X3 = (
    "A class with `field` and `reward` knows no other game. A function of the position plays any, "
    "as agent=fixed. So does a compiled rule whose factory has @q_settings, or the keyword game."
)


class UnknownSettingError(InputError):
    """A key that the chosen agent does not have."""


@dataclass(frozen=True)
class Loading:
    """What every learner has. conf/presets/loading.yaml explains it."""

    load: str | None = None
    load_seed: int | None = None
    load_side: str = "agent"
    frozen: bool = False

    def __post_init__(self) -> None:
        if self.load is not None:
            checks.text("load", self.load, 500)
        if self.load_seed is not None:
            seed = checks.whole("load_seed", self.load_seed, 0, MAX_SEED + MAX_SEEDS)
            object.__setattr__(self, "load_seed", seed)
        checks.one_of("load_side", self.load_side, SIDES)
        checks.flag("frozen", self.frozen)


@dataclass(frozen=True)
class PlayerSpec:
    game: Game
    side: str
    target: str
    settings: Mapping[str, Any]
    traits: Traits
    loading: Loading | None = None  # only a learner has it
    estimates: bool = False
    files: Mapping[str, bytes] = field(default_factory=dict)  # the user's own, by name
    stored_in: Path | None = None  # the copies of those that came with a run's config.yaml
    recipe: PythonClass | None = None  # kept, as building one runs the user's file
    start: Snapshot | None = None  # what it has loaded
    members: tuple[Snapshot, ...] = ()  # what a pool has loaded
    own_numbers: tuple[str, ...] = ()  # those that it reports while it learns
    searches: int = 0  # the simulations that grading it takes at a checkpoint
    sees: str = ""  # a digest of the observations and symmetries that it uses, of a class's game
    nbytes: int = 0  # of the arrays that each seed copies

    @property
    def name(self) -> str:
        return self.target.rpartition(".")[2]

    @property
    def learns(self) -> bool:
        return self.loading is not None and not self.loading.frozen

    @property
    def reports(self) -> tuple[str, ...]:
        return () if self.loading and self.loading.frozen else self.own_numbers

    @property
    def reference_key(self) -> str:
        return f"{self.side}.{'source' if self.target == FIXED else 'load'}"

    @property
    def reference(self) -> str | None:
        """The name of the agent that it plays or starts from, if any."""
        name: str | None = self.section.get(self.reference_key.partition(".")[2])
        return name

    @property
    def section(self) -> dict[str, Any]:
        loading = asdict(self.loading) if self.loading else {}
        return {"_target_": self.target, **self.settings, **loading}

    def built(self) -> Entrant:
        """What its factory makes of its settings."""
        return _built(self.game, self.target, json.dumps(self.settings), self.stored_in)

    def entrant(self) -> Entrant:
        if self.members:
            policies = [each.policy for each in self.members]
            return Rule(pool(self.game, policies, self.settings["weights"]), self.estimates)
        if self.start and not self.learns:
            noise = self.settings["noise"] if self.target == FIXED else 0.0
            policy = with_noise(self.game, self.start.policy, noise)
            return Rule(fixed(self.game, policy), self.estimates)
        built = self.recipe or self.built()
        if self.files and _files_of(built, self) != self.files:
            raise InputError(f"{', '.join(self.files)} changed after the check. Run this again.")
        if self.start:
            agent: Any = copied(getattr(built, "agent", None))
            try:
                start_from(agent, self.start)
            except InputError as error:
                raise InputError(f"{self.side}.load: {error}") from error
            return Rule(agent, loaded=frozenset(self.start.learnt))
        if self.loading and self.loading.frozen:
            if not isinstance(built, Rule):
                raise InputError(
                    f"{self.side}.frozen needs {self.side}.load: a class cannot be kept from "
                    "learning."
                )
            if drawing_parts(built.agent):
                raise InputError(
                    f"{self.side}.frozen needs {self.side}.load: untrained weights are random."
                )
            built.agent.policy(untrained := new_policy(self.game))
            return Rule(fixed(self.game, untrained))
        return built


def is_users(section: Mapping[str, Any]) -> bool:
    """Whether building this section runs a user's code."""
    target = str(section["_target_"])
    return target not in (FIXED, POOL) and (not target.startswith("tttlab.") or "source" in section)


@cache
def episodes_for(*targets: str) -> int:
    """The default length of a run between these players. A user's own file may set another."""
    names = {f"tttlab.{name}" for name in tttlab._RULES.split()}
    return default_episodes(*(factory_of(each)() for each in targets if each in names))


def factory_of(target: str, stored_in: Path | None = None) -> Callable[..., object]:
    module, _, name = target.rpartition(".")
    if not module:
        raise SettingError("_target_ must name a function, as in my_agent.my_agent.")
    if stored_in and (stored_in / f"{module.rpartition('.')[2]}.py").is_file():
        sys.path.insert(0, str(stored_in))
        module = module.rpartition(".")[2]  # a run stores files without their packages
    try:
        with watching(f"Importing {module}"):
            defaults_of(factory := getattr(import_module(module), name))
    except Exception as error:  # importing runs the user's code
        raise SettingError(
            f"_target_ is {target}, which cannot be imported: {type(error).__name__}: {error}. "
            "Keep its file in the working directory or in the --config-dir."
        ) from error
    return cast(Callable[..., object], factory)


def as_stored(source: str, stored_in: Path | None) -> str:
    """FILE[:NAME], with the run's copy of that file if there is one."""
    name = Path(source).name
    if stored_in and (stored_in / name.partition(":")[0]).is_file():
        return str(stored_in / name)
    return source


@lru_cache(maxsize=2)  # so that a single run builds each side once
def _built(game: Game, target: str, as_json: str, stored_in: Path | None) -> Entrant:
    factory, settings = factory_of(target, stored_in), json.loads(as_json)
    if isinstance(settings.get("source"), str):
        settings["source"] = as_stored(settings["source"], stored_in)
    if takes_game(factory):
        settings["game"] = game
    elif game != TICTACTOE:
        raise InputError(
            f"{target.rpartition('.')[2]} plays only {TICTACTOE}, and not {game}. {_ONLY_3X3}"
        )
    tables_of(game)  # a game that is too large is no fault of the factory's
    try:
        with watching(target):
            built = factory(**settings)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a factory may be the user's code
        raise InputError(f"{target} raised {type(error).__name__}: {error}") from error
    return as_entrant(built)


# A module is imported once, so an edit during a sweep must not change what is recorded of it.
_as_imported = cache(Path.read_bytes)


def _files_of(entrant: Entrant, player: PlayerSpec) -> dict[str, bytes]:
    if isinstance(entrant, PythonClass):
        return entrant.files()
    if not is_users(player.section):
        return {}
    factory = factory_of(player.target, player.stored_in)
    classes = map(type, parts(getattr(entrant, "agent", None)))
    files = outside_files(*classes, inspect.unwrap(factory))
    return {file.name: _as_imported(file) for file in files}


def _sees(game: Game, agent: object, settings: Mapping[str, Any]) -> str:
    """A game's key covers its moves. An edit to what else a learner uses changes results too."""
    if isinstance(game, Rules):
        return ""
    arrays = [part.words for part in parts(agent) if isinstance(part, Features)][:1]
    arrays += (settings.get("symmetry") and game.symmetries()) or ()
    return digest(array.tobytes() for array in arrays)[:7] if arrays else ""


def _nbytes(agent: object) -> int:
    arrays = (each for part in parts(agent) for each in part if isinstance(each, np.ndarray))
    return sum(array.nbytes for array in arrays if array.flags.writeable)


def _refuse_unknown(side: str, section: Mapping[str, Any], known: list[str]) -> None:
    if not (unknown := [key for key in section if key not in ("_target_", *known)]):
        return
    key, name = unknown[0], str(section["_target_"]).rpartition(".")[2]
    agents = (*tttlab._RULES.split(), "python")
    advice = suggest(str(key), known)
    if owners := [each for each in agents if key in defaults_of(getattr(tttlab, each))]:
        advice = f" It is a setting of {', '.join(owners)}."
    elif key in asdict(Loading()):
        advice = f" Choose the kind of learner too, as in {side}=qlearn {side}.load=latest."
    elif "args" in known and not advice:
        advice = f" To pass it to your class, write {side}.args.{key}."
    raise UnknownSettingError(
        f"{side}.{key} is not a setting of {name}.{advice}\n"
        f"Its settings: {', '.join(known) or 'none'}."
    )


def _fixed_settings(side: str, section: Mapping[str, Any]) -> dict[str, Any]:
    _refuse_unknown(side, section, ["source", "noise"])
    if section.get("source") is None:
        raise SettingError("source is needed: name a run, a file, minimax or random.")
    noise = checks.number("noise", section.get("noise", 0.0), 0, 1)
    return {"source": checks.text("source", section["source"], 4096), "noise": noise}


def _pool_settings(side: str, section: Mapping[str, Any]) -> dict[str, Any]:
    _refuse_unknown(side, section, ["sources", "weights"])
    sources = listed if isinstance(listed := section.get("sources"), list) else []
    weights = checked_weights(section.get("weights"), len(sources))
    return {"sources": [checks.text("sources", each, 4096) for each in sources], "weights": weights}


def checked_player(
    game: Game, side: str, section: Mapping[str, Any], stored_in: Path | None
) -> PlayerSpec:
    """The section with every default filled in, once an entrant has been built from it."""
    target = str(section["_target_"])
    try:
        if target in (FIXED, POOL):
            settings = (_fixed_settings if target == FIXED else _pool_settings)(side, section)
            traits = Traits(hears_rewards=False)
            return PlayerSpec(game, side, target, settings, traits, stored_in=stored_in)
        factory = factory_of(target, stored_in)
        defaults, loading = defaults_of(factory), asdict(Loading())
        _refuse_unknown(side, section, [*defaults, *loading])
        settings = {key: section.get(key, default) for key, default in defaults.items()}
        entrant = _built(game, target, json.dumps(settings), stored_in)
        if not entrant.learns:
            _refuse_unknown(side, section, list(defaults))
        loaded = Loading(**{key: section[key] for key in loading if key in section})
    except SettingError as error:
        raise InputError(f"{side}.{error}") from error
    player = PlayerSpec(
        game,
        side,
        target,
        settings,
        traits_of(factory, settings),
        loaded if entrant.learns else None,
        entrant.estimates,
        stored_in=stored_in,
        recipe=entrant if isinstance(entrant, PythonClass) else None,
        own_numbers=entrant.reports,
        searches=grading_simulations(getattr(entrant, "agent", None)),
        sees=_sees(game, getattr(entrant, "agent", None), settings),
        nbytes=_nbytes(getattr(entrant, "agent", None)),
    )
    return replace(player, files=_files_of(entrant, player))


def doubts_about(player: PlayerSpec) -> list[str]:
    """Likely faults of the class or the rule that `checked_player` has just built here."""
    built = player.built()
    if isinstance(built, PythonClass):
        return built.doubts()
    doubt = None if player.reference else shared_start(getattr(built, "agent", None))
    return [doubt] if doubt else []
