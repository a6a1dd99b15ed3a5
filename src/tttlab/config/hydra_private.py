"""All that tttlab needs of Hydra's insides.

`@hydra.main` is the public way in, but it owns the command line and every error message, and it
crashes on Python 3.14. So tttlab makes the `Hydra` object that it would make, and changes the
few things for which Hydra has no hook.
"""

import pickle
import zlib
from datetime import datetime
from pathlib import Path
from typing import Any

import cloudpickle
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

__all__ = ["Hydra", "new_hydra"]


class _Loader(ConfigLoaderImpl):
    """Composes each config once, and with one `${now:…}` for all.

    The sweeper, the check and the launcher each ask for a job's config, and composing it takes
    longer than a small job does.
    """

    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self._now = datetime.now()
        self._composed: dict[tuple[object, ...], bytes] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_composed": {}}  # a launcher sends the loader along with every job

    def load_configuration(
        self, config_name: str | None, overrides: list[str], run_mode: RunMode, *a: Any, **k: Any
    ) -> DictConfig:
        OmegaConf.register_new_resolver("now", self._now.strftime, replace=True, use_cache=True)
        key = (config_name, run_mode, *overrides)
        if key in self._composed:
            again: DictConfig = pickle.loads(zlib.decompress(self._composed[key]))
            return again
        config = super().load_configuration(config_name, overrides, run_mode, *a, **k)
        # Plain pickle cannot find the plug-ins' classes, as Hydra imports their modules twice.
        self._composed[key] = zlib.compress(cloudpickle.dumps(config), 1)
        return config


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
