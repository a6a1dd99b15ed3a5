"""All that tttlab needs of Hydra's insides.

`@hydra.main` is the public way in, but it owns the command line and every error message, and it
crashes on Python 3.14. So tttlab makes the `Hydra` object that it would make, and changes the
few things for which Hydra has no hook.
"""

import pickle
import re
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

__all__ = ["Hydra", "new_hydra"]


class _Loader(ConfigLoaderImpl):
    """Composes once for each choice of files, and with one `${now:…}` for all.

    Composing takes longer than a small job does, and the sweeper, the check and the launcher each
    ask for every job's config. But most jobs differ only in values, which are quick to set.
    """

    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self._now = datetime.now()
        self._composed: dict[tuple[str | None, ...], bytes] = {}

    def load_configuration(
        self, config_name: str | None, overrides: list[str], run_mode: RunMode, *a: Any, **k: Any
    ) -> DictConfig:
        OmegaConf.register_new_resolver("now", self._now.strftime, replace=True, use_cache=True)
        if run_mode != RunMode.RUN:
            return super().load_configuration(config_name, overrides, run_mode, *a, **k)
        values = [word for word in overrides if re.match(r"\+\+(?!hydra)", word)]
        others = [word for word in overrides if word not in values]
        if (key := (config_name, *others)) not in self._composed:
            base = super().load_configuration(config_name, others, run_mode, *a, **k)
            # Plain pickle cannot find the plug-ins' classes, as Hydra imports their modules twice.
            self._composed[key] = cloudpickle.dumps(base)
        config: DictConfig = pickle.loads(self._composed[key])
        self._apply_overrides_to_config(list(map(_parsed, values)), config)

        hydra, naming = config.hydra, config.hydra.job.config.override_dirname
        hydra.overrides.task = task = [w for w in overrides if not _parsed(w).is_hydra_override()]
        named = (w for w in task if _parsed(w).key_or_group not in naming.exclude_keys)
        words = sorted(word.removeprefix("++").replace("=", naming.kv_sep) for word in named)
        hydra.job.override_dirname = naming.item_sep.join(words)
        return config


@lru_cache(maxsize=1000)
def _parsed(word: str) -> Override:
    return OverridesParser.create().parse_override(word)


def _quiet_return_value(job: JobReturn) -> Any:
    """Hydra's own prints a failed job's overrides, which may hold a password."""
    if job.status == JobStatus.FAILED:
        raise job._return_value
    return job._return_value


def new_hydra(scheme: str, before_hydra: Path, folders: list[Path]) -> Hydra:
    version.setbase("1.3")
    JobReturn.return_value = vars(JobReturn)["return_value"].getter(_quiet_return_value)  # type: ignore[method-assign]
    search_path = create_config_search_path(None)
    search_path.prepend("tttlab", f"{scheme}://{before_hydra}")
    for folder in folders:
        search_path.prepend("main", f"{scheme}://{folder.absolute()}", SearchPathQuery("schema"))
    return Hydra("tttlab", _Loader(search_path))
