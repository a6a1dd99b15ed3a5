"""What a command line asks of Hydra: one run, a grid or a search, and the config of each job."""

import itertools
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import env_override
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from tttlab import checks
from tttlab.config import hydra_settings
from tttlab.config.hydra_private import new_hydra
from tttlab.config.overrides import (
    MAX_JOBS,
    Words,
    grid,
    grid_size,
    key_of,
    read_words,
    with_params,
    within_limit,
)
from tttlab.config.players import episodes_for
from tttlab.config.source import FolderSource, built_in_folder, find_config
from tttlab.errors import InputError, LabError
from tttlab.recording.records import flattened
from tttlab.tracking.address import resolve_address

_PARAMS = "hydra.sweeper.params"


@dataclass(frozen=True)
class Composed:
    overrides: list[str]
    config: dict[str, Any]
    typed: list[str]  # the keys that the user set on the command line
    study: str | None
    folder: Path | None  # of the config file that was named

    def stored(self, side: str) -> Path | None:
        """The files that a run has stored beside its config.yaml, unless others are asked for."""
        folder = self.folder and self.folder / "source" / side
        replaced = {side, f"{side}.source", f"{side}.sources", f"{side}._target_"} & set(self.typed)
        return folder if folder and folder.is_dir() and not replaced else None


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except LabError:
        raise
    except (HydraException, OmegaConfBaseException, ValueError, KeyError) as error:
        cause: BaseException = error
        while not isinstance(cause, InputError) and cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, InputError):
            raise cause from None
        lines = [*str(error).strip().splitlines()[:2], *str(cause).splitlines()[:1]]
        said = " ".join(dict.fromkeys(map(str.strip, lines)))
        raise InputError(f"Hydra cannot use this config. {said}") from error


class Composer:
    def __init__(self, folders: list[Path], config_name: str | None = None) -> None:
        """`folders` hold the user's own configs."""
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"There is no folder {folder} to read configs from.")
        Plugins.instance().register(FolderSource)
        self.flags = [f"--config-dir={folder}" for folder in folders]
        self.import_paths = [str(folder.absolute()) for folder in (Path(), *folders)]
        self.folder: Path | None = None
        self.name = "config"
        if config_name:
            self.flags.append(f"--config-name={config_name}")
            self.folder, self.name = find_config(config_name, folders)
        # A stored config.yaml has the name of ours, so a user who names a config goes first.
        ours = built_in_folder()
        ordered = [self.folder, *folders, ours] if self.folder else [ours, *folders]
        defaults = Path(__file__).with_name("defaults")
        self.hydra = new_hydra(FolderSource.scheme(), defaults, list(dict.fromkeys(ordered)))
        self.loader = self.hydra.config_loader

    def options(self, group: str, words: Sequence[str] = ()) -> list[str]:
        paths = [word for word in words if key_of(word) == "hydra.searchpath"]
        with plain_errors():
            return self.loader.get_group_options(group, config_name=self.name, overrides=paths)

    def read(self, words: list[str]) -> Words:
        return read_words(words, self.loader, lambda group: self.options(group, words))

    def load(self, overrides: Sequence[str]) -> DictConfig:
        with plain_errors():
            return self.loader.load_configuration(self.name, list(overrides), RunMode.RUN)


class Request:
    """A command line, with what its config says of sweeping."""

    def __init__(
        self, composer: Composer, words: list[str], multirun: bool, warn: Callable[[str], None]
    ) -> None:
        self.composer = composer
        # Hydra's own parser fails on most ways to type the sweeper's params.
        params = [word for word in words if key_of(word).startswith(_PARAMS)]
        self.typed = composer.read([word for word in words if word not in params])
        self.first = composer.load([word.choices[0] for word in self.typed.values()])
        hydra = self.first.hydra
        with plain_errors():
            self.study: str | None = hydra.runtime.choices.get("experiment")
            multirun |= hydra.mode == RunMode.MULTIRUN
            wants_one = hydra.mode == RunMode.RUN
            self.is_sweep = multirun or _has_lines(self.first) or bool(self.study and not wants_one)
            self.is_search = self.is_sweep and hydra.runtime.choices["hydra/sweeper"] != "basic"
            self.trials: int = hydra.sweeper.get("n_trials", 0) if self.is_search else 0
            self.launcher: str = hydra.runtime.choices["hydra/launcher"]
            typed = [*self.typed, *map(key_of, params)]
            hydra_settings.check(hydra, typed, self.is_sweep, warn)
            listed = flattened(_as_dict(hydra.sweeper, resolve=False).get("params") or {})
        for word in params:
            listed = with_params(listed, key_of(word).removeprefix(_PARAMS)[1:], word)

        # The sweeper's params join the typed words, to be checked like them.
        own = composer.read([f"{k}={v}" for k, v in listed.items()]) if self.is_sweep else {}
        self.words = {key: word for key, word in own.items() if key not in self.typed} | self.typed
        self.words |= self._without_password()
        self.swept = [key for key, word in self.words.items() if len(word.choices) > 1]
        if not multirun and (several := [key for key in self.swept if key in self.typed]):
            raise InputError(
                f"{several[0]} has several values. Add --multirun to sweep over them. If you meant "
                "one number, write it with no comma, as in 20000 or 0.5."
            )
        if wants_one and not multirun and self.is_sweep:
            raise InputError("hydra.mode=RUN cannot run sweep lines. Drop them with '~sweep'.")
        if self.is_search and _has_lines(self.first):
            raise InputError("A search cannot run a study's sweep lines. Drop them with '~sweep'.")
        if self.is_search and "n_trials" in hydra.sweeper:
            checks.whole("hydra.sweeper.n_trials", self.trials, 1, MAX_JOBS)
            checks.whole("hydra.sweeper.n_jobs", hydra.sweeper.get("n_jobs", 1), 1, MAX_JOBS)
        elif not self.is_search:
            grid_size(self.words)

    def _without_password(self) -> Words:
        """A word that takes it out of tracking.uri, as Hydra writes its words and configs down."""
        uri = OmegaConf.select(self.first, "tracking.uri", throw_on_resolution_failure=False)
        if not isinstance(uri, str) or (shown := resolve_address(uri).hidden()).file:
            return {}
        return self.composer.read([f"tracking.uri={shown.uri}"])

    def overrides(self, of_hydra: bool) -> list[str]:
        own = (key for key in self.words if key.startswith("hydra") == of_hydra)
        return [self.words[key].text for key in own if key != "hydra.mode"]

    def samples(self) -> list[list[str]]:
        """The overrides of a grid's jobs. For a search, enough to try each value and each end."""
        words = {key: word for key, word in self.words.items() if not key.startswith("hydra")}
        if not self.is_search:
            return grid(words)
        first = {key: word.choices[0] for key, word in words.items()}
        varied = [first | {key: each} for key in self.swept for each in words[key].choices[1:][-9:]]
        return [list(each.values()) for each in (first, *varied)]

    def jobs(
        self,
        batch: Sequence[Sequence[str]],
        common: list[str],
        number: Callable[[], int] | None = None,
    ) -> Iterator[Composed]:
        """A config for each job of `batch`, or for each that its `sweep:` lines make of it."""
        count, numbers = 0, itertools.count()
        beside = self.composer.folder and (self.composer.folder / self.composer.name).parent
        for chosen in batch:
            whole = self.composer.load([*common, *chosen])
            swept = self._swept(whole, chosen)
            within_limit(count := count + len(swept))
            for overrides in swept:
                own = self.composer.load([*common, *overrides]) if _has_lines(whole) else whole
                study = own.hydra.runtime.choices.get("experiment")
                with self._resolved(own, number() if number else next(numbers)) as config:
                    yield Composed(overrides, config, list(self.typed), study, beside)

    def _swept(self, whole: DictConfig, chosen: Sequence[str]) -> list[list[str]]:
        if not _has_lines(whole):
            return [list(chosen)]
        with plain_errors():
            lines = _as_dict(OmegaConf.masked_copy(whole, ["sweep"]), resolve=True)["sweep"]
            if not (isinstance(lines, list) and lines and all(isinstance(n, str) for n in lines)):
                raise InputError("sweep must be a list of lines such as `- agent.alpha=0.1,0.3`.")
            grids = [self.composer.read(shlex.split(line)) for line in lines]
        if key := next((key for words in grids for key in words if key.startswith("hydra")), None):
            raise InputError(f"{key} holds for the whole sweep, so it cannot be in a sweep line.")
        within_limit(sum(map(grid_size, grids)))
        merged = ([*each, *chosen] for words in grids for each in grid(words))
        return [list({key_of(word): word for word in words}.values()) for words in merged]

    @contextmanager
    def _resolved(self, whole: DictConfig, number: int) -> Iterator[dict[str, Any]]:
        """A job is checked with the number, folder and variables that it will run with."""
        hydra = whole.hydra
        with plain_errors():
            with open_dict(hydra):
                hydra.job.num = hydra.job.id = number
                HydraConfig.instance().set_config(whole)
                OmegaConf.set_readonly(hydra, False)
                if folder := OmegaConf.select(hydra, "sweep.dir" if self.is_sweep else "run.dir"):
                    within = hydra.sweep.subdir if self.is_sweep else ""
                    hydra.runtime.output_dir = str(Path(folder, str(within)).absolute())
            with env_override(hydra.job.env_set):
                _settle_episodes(whole)
                keys = [str(key) for key in whole if key not in ("hydra", "sweep", "vars")]
                yield {key: _value(whole, key) for key in keys}


def _settle_episodes(config: DictConfig) -> None:
    """This comes before other keys are read, as they may interpolate it."""
    if not OmegaConf.is_missing(config, "episodes") and config.get("episodes") is None:
        sides = (config.get(side) for side in ("agent", "opponent"))
        targets = [str(each.get("_target_")) for each in sides if isinstance(each, DictConfig)]
        with open_dict(config):
            config.episodes = episodes_for(*targets)


def _has_lines(config: DictConfig) -> bool:
    return config.get("sweep") is not None


def _value(config: DictConfig, key: str) -> Any:
    value = config[key]
    return _as_dict(value, resolve=True) if OmegaConf.is_config(value) else value


def _as_dict(config: DictConfig, *, resolve: bool) -> dict[str, Any]:
    plain = OmegaConf.to_container(config, resolve=resolve, throw_on_missing=resolve)
    return cast(dict[str, Any], plain)
