"""Composes configs and starts launchers with Hydra.

`@hydra.main` is not used: it crashes on Python 3.14, and it can neither check a whole sweep before
the first job nor report on it after the last.
"""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from tttlab.config.overrides import Overrides, check_job_count, expand, quoted
from tttlab.config.source import FolderSource, built_in_folder
from tttlab.errors import InputError

# The store holds a run's config and results, so Hydra need write no files of its own.
_QUIET = ["hydra.output_subdir=null", "hydra/job_logging=none", "hydra/hydra_logging=none"]
_EXTRAS = {"hydra/launcher=ray": "ray", "hydra/launcher=submitit": "slurm"}


@dataclass(frozen=True)
class Composed:
    overrides: Overrides
    typed: list[str]  # the keys that the user set on the command line
    config: dict[str, Any]
    study: str | None
    launcher: str


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause: BaseException = error
        while not isinstance(cause, InputError) and cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, InputError):
            raise cause from None
        lines = str(error).strip().splitlines()[:2] or [type(error).__name__]
        raise InputError(
            f"The config cannot be composed. {' '.join(map(str.strip, lines))}"
        ) from error


class Composer:
    def __init__(self, folders: list[Path], config_name: str | None = None) -> None:
        """`folders` hold the user's own configs."""
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"There is no folder {folder} to read configs from.")
        version.setbase("1.3")
        setup_globals()
        JobRuntime().set("name", "tttlab")
        Plugins.instance().register(FolderSource)
        # A stored config.yaml has the name of ours, so a user who names a config goes first.
        ordered = [*folders, built_in_folder()] if config_name else [built_in_folder(), *folders]
        search_path = create_config_search_path(None)
        for folder in ordered:
            place = f"{FolderSource.scheme()}://{folder.absolute()}"
            search_path.prepend("main", place, anchor=SearchPathQuery("schema"))
        self._loader = ConfigLoaderImpl(search_path)
        self._name = config_name or "config"
        if not self._loader.repository.config_exists(self._name):
            raise InputError(f"There is no config {self._name}. Give its folder with --config-dir.")

    def options(self, group: str) -> list[str]:
        return self._loader.get_group_options(group)

    def jobs(self, words: list[str], *, multirun: bool) -> Iterator[Composed]:
        """One config for each job of the command line, and of the sweep that a study holds."""
        count = 0
        for typed in expand(words, self._loader, multirun=multirun):
            base = self._compose(typed, typed)
            lines = base.config.pop("sweep", None)
            if lines is None:
                yield base
                continue
            swept = [overrides | typed for overrides in self._expand_lines(lines)]
            check_job_count(count := count + len(swept))
            for overrides in swept:
                job = self._compose(overrides, typed)
                del job.config["sweep"]
                yield job

    def _expand_lines(self, lines: object) -> list[Overrides]:
        if not (isinstance(lines, list) and lines and all(isinstance(line, str) for line in lines)):
            raise InputError("sweep must be a list of lines such as `- agent.alpha=0.1,0.3`.")
        with _plain_errors():
            words = [shlex.split(line) for line in lines]
        return [job for line in words for job in expand(line, self._loader, multirun=True)]

    def _load(self, overrides: Overrides) -> DictConfig:
        launcher = overrides.get("hydra/launcher", "")
        for start, extra in _EXTRAS.items():
            if launcher.startswith(start) and not any(
                f"hydra/launcher={name}".startswith(start)
                for name in self.options("hydra/launcher")
            ):
                raise InputError(
                    f'{launcher} needs an extra: run pip install ".[{extra}]" in the clone.'
                )
        with _plain_errors():
            return self._loader.load_configuration(
                self._name, [*_QUIET, *overrides.values()], RunMode.RUN
            )

    def _compose(self, overrides: Overrides, typed: Overrides) -> Composed:
        whole = self._load(overrides)
        if whole.hydra.sweeper.params or "BasicSweeper" not in whole.hydra.sweeper._target_:
            raise InputError(
                "hydra.sweeper is not used. List the overrides under `sweep:`; see docs/sweeps.md."
            )
        HydraConfig.instance().set_config(whole)
        with _plain_errors():
            ours = OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
            config = OmegaConf.to_container(ours, resolve=True, throw_on_missing=True)
        choices = whole.hydra.runtime.choices
        return Composed(
            overrides,
            list(typed),
            cast(dict[str, Any], config),
            choices.get("experiment"),
            choices["hydra/launcher"],
        )

    def launch_folder(self, job: Composed) -> Path:
        """Where a launcher keeps its own files."""
        with _plain_errors():
            return Path(self._load(job.overrides).hydra.sweep.dir).absolute()

    def launch(
        self, job: Composed, payloads: list[bytes], task: Callable[[bytes], Any], folder: Path
    ) -> list[Any]:
        """Run `task` on each payload with `job`'s launcher. A failure comes back as its error."""
        master = self._load(job.overrides | {"hydra.sweep.dir": _sweep_dir(folder)})
        if (ray_init := OmegaConf.select(master, "hydra.launcher.ray.init")) is not None:
            # Otherwise the launcher sets a size, and Ray then refuses to join a cluster.
            with open_dict(ray_init):
                ray_init.setdefault("object_store_memory", None)
        HydraConfig.instance().set_config(master)
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(self._loader, Callbacks(master)),
            task_function=lambda config: task(bytes.fromhex(config.payload)),
            config=master,
        )
        # Each job travels whole, so what runs is what was checked, whatever is edited meanwhile.
        study = [job.overrides["experiment"]] if "experiment" in job.overrides else []
        batch = [[*study, f"+payload='{payload.hex()}'"] for payload in payloads]
        return [returned._return_value for returned in launcher.launch(batch, initial_job_idx=0)]


def _sweep_dir(folder: Path) -> str:
    return f"hydra.sweep.dir={quoted(str(folder))}"
