"""Lets Hydra run a request: through its sweeper, its launcher and the user's callbacks."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from tttlab.config.composer import Composed, Request, plain_errors
from tttlab.config.hydra_settings import logging_put_back, output_folder

Task = Callable[[int], float]
"""Runs the job with that number, and returns its objective. A launcher may pickle it."""


class Batch(NamedTuple):
    """The jobs that a sweeper wants run now: a whole grid, or the next trials of a search."""

    configs: Callable[[Callable[[], int]], Iterator[Composed]]  # takes what numbers each of them
    launch: Callable[[Task, list[list[str]], int], Sequence[Any]]  # gives Hydra's JobReturns
    folder: Path


@dataclass(frozen=True)
class _AsTaskFunction:
    task: Task

    def __call__(self, config: DictConfig, /) -> float:
        return self.task(HydraConfig.get().job.num)


def run_one(request: Request, prepare: Callable[[Iterator[Composed]], Task]) -> None:
    with output_folder(request.first.hydra, "run") as own:
        common = [*request.overrides(of_hydra=True), *own, "hydra.mode=RUN"]
        words = request.overrides(of_hydra=False)
        task = prepare(request.jobs([words], common))
        with plain_errors(), logging_put_back():
            request.composer.hydra.run(request.composer.name, lambda _: task(0), [*common, *words])


def run_sweep(
    request: Request,
    direction: str,
    sampler_seed: str | None,
    take: Callable[[Batch], Sequence[Any]],
) -> None:
    """`take` gets each batch before any of it runs, and returns what the sweeper is to see."""
    hydra = request.first.hydra
    real_launcher = hydra.launcher._target_

    def take_batch(context: HydraContext, master: DictConfig, batch: list[list[str]]) -> Any:
        master = copy.deepcopy(master)
        with open_dict(master):
            master.hydra.launcher._target_ = real_launcher
            # Otherwise the launcher sets a size, and Ray then refuses to join a cluster.
            if (ray_init := OmegaConf.select(master, "hydra.launcher.ray.init")) is not None:
                with open_dict(ray_init):
                    ray_init.setdefault("object_store_memory", None)

        def launch(task: Task, overrides: list[list[str]], first: int) -> Sequence[Any]:
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=context, task_function=_AsTaskFunction(task), config=master
            )
            return launcher.launch(overrides, initial_job_idx=first)

        folder = Path(master.hydra.sweep.dir).absolute()
        return take(Batch(lambda number: request.jobs(batch, common, number), launch, folder))

    with output_folder(hydra, "sweep") as own, plain_errors(), logging_put_back():
        common = [*request.overrides(of_hydra=True), *own, "hydra.mode=MULTIRUN"]
        if "params" in hydra.sweeper:  # they are among the request's words
            common.append("++hydra.sweeper.params=null")
        if "direction" in hydra.sweeper:
            common.append(f"hydra.sweeper.direction={direction}")
        if sampler_seed:
            common.append(f"hydra.sweeper.sampler.seed={sampler_seed}")
        common.append("hydra.launcher._target_=hydra_plugins.tttlab_launcher.WholeBatches")
        words = [*common, *request.overrides(of_hydra=False)]
        request.composer.hydra.multirun(request.composer.name, cast(Any, take_batch), words)
