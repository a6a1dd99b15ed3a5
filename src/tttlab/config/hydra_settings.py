"""Hydra's own settings: those that tttlab refuses, and those to which it gives other defaults."""

import logging
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from tttlab.config.overrides import quoted
from tttlab.errors import InputError
from tttlab.files import scratch_folder

_REFUSED = {
    "help": "tttlab writes its own help",
    "hydra_help": "tttlab writes its own help",
    "job.id": "the launcher sets it",
    "job.num": "the launcher sets it",
    "runtime.output_dir": "set hydra.run.dir or hydra.sweep.dir",
    "sweeper.max_batch_size": "a sweep is checked and launched whole",
    "sweeper.search_space": "set hydra.sweeper.params",
    "sweeper.storage": "this Optuna fails with it, and the store keeps every trial",
}
_SET_BY_HYDRA = ("hydra.runtime", "hydra.overrides", "hydra.job.override_dirname")
_SWEEP_ONLY = ("hydra.sweep", "hydra.launcher", "hydra/sweeper", "hydra/launcher")
_BOOKKEEPING = ("multirun.yaml", "optimization_results.yaml", "stop")


def _is_set(hydra: DictConfig, key: str) -> bool:
    value = OmegaConf.select(hydra, key, throw_on_resolution_failure=False)
    if isinstance(value, DictConfig):
        return any(_is_set(value, str(name)) for name in value)
    return value is not None


def check(
    hydra: DictConfig, typed: Collection[str], is_sweep: bool, warn: Callable[[str], None]
) -> None:
    for key, reason in _REFUSED.items():
        if _is_set(hydra, key):
            raise InputError(f"hydra.{key} cannot be set: {reason}.")
    for key in typed:
        if key.startswith(_SET_BY_HYDRA):
            raise InputError(f"{key} cannot be set: Hydra sets it.")
        if is_sweep and key == "hydra.run.dir":
            warn("hydra.run.dir has no effect on a sweep. Set hydra.sweep.dir.")
        if not is_sweep and key.startswith(_SWEEP_ONLY):
            warn(f"{key} has no effect without --multirun.")
    if not (is_sweep or hydra.mode) and hydra.sweeper.get("params"):
        warn("hydra.sweeper.params has no effect without --multirun or hydra.mode=MULTIRUN.")


def direction(hydra: DictConfig, lower_is_better: bool) -> str:
    """A sweeper's own default is an Enum, and what a user sets is a text."""
    given = hydra.sweeper.get("direction")
    if given is None or isinstance(given, Enum):
        return "minimize" if lower_is_better else "maximize"
    if given not in ("minimize", "maximize"):
        raise InputError("hydra.sweeper.direction must be minimize or maximize, for one objective.")
    return str(given)


@contextmanager
def logging_put_back() -> Iterator[None]:
    """Hydra leaves its handlers in place, though their folder may be gone."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        yield
    finally:
        root.handlers = handlers
        root.setLevel(level)


def keeps_files(hydra: DictConfig, kind: str) -> bool:
    """Whether the user has asked for something that may write into Hydra's folder."""
    choices = hydra.runtime.choices
    return bool(
        not OmegaConf.is_missing(hydra[kind], "dir")
        or hydra.callbacks
        or hydra.job.chdir
        or (hydra.output_subdir and hydra.output_subdir != ".hydra")
        or choices["hydra/job_logging"] != "default"
        or (kind == "sweep" and choices["hydra/launcher"] not in ("basic", "joblib"))
    )


@contextmanager
def output_folder(hydra: DictConfig, kind: str) -> Iterator[list[str]]:
    """Yield the overrides that say where Hydra writes. Only what the user asked for stays."""
    if not OmegaConf.is_missing(hydra[kind], "dir"):
        yield []
        return
    quiet = ["hydra.output_subdir=null"] if hydra.output_subdir == ".hydra" else []
    if not keeps_files(hydra, kind):
        with scratch_folder() as scratch:
            yield [*quiet, f"hydra.{kind}.dir={quoted(str(scratch))}"]
        return
    moment = OmegaConf.create({"now": "${now:%Y-%m-%d}/${now:%H-%M-%S}"}).now
    folder = Path("outputs" if kind == "run" else "multirun", f"{moment}-{os.getpid()}").absolute()
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield [*quiet, f"hydra.{kind}.dir={quoted(str(folder))}"]
    finally:
        for name in _BOOKKEEPING:
            (folder / name).unlink(missing_ok=True)
        for path in [*sorted(folder.rglob("*"), reverse=True), *new]:
            with suppress(OSError):  # it is not empty
                path.rmdir()
